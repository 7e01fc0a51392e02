-- name: find^
select * from commands where id = :id;

-- name: start_of^
select * from commands where case_id = :case_id and seq = 1;

-- name: decisions
select * from commands where case_id = :case_id and kind in ('approve', 'deny', 'ask', 'edit') order by seq;

-- name: take_undelivered
update commands set
    deliveries = deliveries + 1,
    deliver_at = now() + least(2 * (deliveries + 1), 30) * interval '1 second'
where id = any(array(
    select id from commands where outcome is null and deliver_at <= now()
    order by deliver_at limit :limit for no key update skip locked
))
returning *;
