-- name: take_commands
update commands set
    deliveries = deliveries + 1,
    deliver_at = now() + (:waits::interval[])[least(deliveries + 1, cardinality(:waits::interval[]))]
where id = any(array(
    select id from commands where outcome is null and deliver_at <= now()
    order by deliver_at limit :limit for no key update skip locked
))
returning *;

-- name: take_webhooks
update webhooks set
    attempts = attempts + 1,
    due_at = now() + (:waits::interval[])[least(attempts + 1, cardinality(:waits::interval[]))]
where id = any(array(
    select id from webhooks where due_at <= now() order by due_at limit :limit for no key update skip locked
))
returning *;

-- name: remove_webhook!
delete from webhooks where id = :id;
