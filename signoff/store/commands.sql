-- name: find^
select * from commands where id = :id;

-- name: start_of^
select * from commands where case_id = :case_id and seq = 1;

-- name: decisions
select * from commands where case_id = :case_id and kind in ('approve', 'deny', 'ask', 'edit') order by seq;
