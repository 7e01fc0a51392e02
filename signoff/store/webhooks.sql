-- name: take_due
update webhooks set
    attempts = attempts + 1,
    due_at = now() + least(15 * 2 ^ least(attempts, 10), 3600) * interval '1 second'
where id = any(array(
    select id from webhooks where due_at <= now() order by due_at limit :limit for no key update skip locked
))
returning *;

-- name: remove!
delete from webhooks where id = :id;
