-- name: take_lease^
insert into grant_leases (subject, case_id, until) values (:subject, :case_id, now() + :lasts)
on conflict (subject) do update set case_id = excluded.case_id, until = excluded.until
where grant_leases.case_id = excluded.case_id or grant_leases.until < now()
returning subject;

-- name: drop_lease!
delete from grant_leases where subject = :subject and case_id = :case_id;

-- name: others
select * from grants
where subject = :subject and state in ('starting', 'live', 'covered', 'ending') and case_id <> :case_id
order by ends_at desc limit :limit;

-- name: ended_in_doubt^
select g.number
from (select * from grants where subject = :subject and state = 'ended' order by ends_at desc limit :limit) g
join cases c on c.id = g.case_id join operations o on o.id = c.operation_id
where o.effect = any(:unresolved) and g.case_id <> :case_id limit 1;

-- name: live_for
-- Their own, then those that they were the last to approve. For an admin, then all others.
with wanted as (
    (select * from grants where state in ('starting', 'live', 'ending') and holder = :person order by ends_at limit :limit)
    union
    (
        select * from grants
        where state in ('starting', 'live', 'ending') and approvers[cardinality(approvers)] = :person
        order by ends_at limit :limit
    )
    union
    (select * from grants where state in ('starting', 'live', 'ending') and :everyones order by ends_at limit :limit)
)
select row_to_json(wanted) as grant, c.playbook_hash, c.request
from wanted join cases c on c.id = wanted.case_id
order by holder = :person desc, ends_at limit :limit;
