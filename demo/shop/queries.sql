-- name: lock_order(order_id)^
select total - refunded as refundable, revision from orders where id = :order_id for update;

-- name: pay(operation_id, order_id, amount)!
with paid as (
    insert into refunds (operation_id, order_id, amount) values (:operation_id, :order_id, :amount)
)
update orders set refunded = refunded + :amount, revision = revision + 1 where id = :order_id;

-- name: refund(operation_id)^
select order_id, to_json(amount) as amount, 'paid' as status from refunds where operation_id = :operation_id;
