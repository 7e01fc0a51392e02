-- name: last_objection^
select *, (select ended_by from grants where case_id = cases.id) from cases
where ((for_people and likenesses && :case.likenesses::text[]) or (status = 'denied' and request_key = :case.request_key))
    and id <> :case.id
    and split_part(number, '-', 1) = :prefix
    and (supplied #> '{action,value}')::jsonb is not distinct from :proposed::text::jsonb
order by created_at desc limit 1;

-- name: spend^
-- One row for each requester, so that its lock puts their cases in line. A case counts once.
insert into budgets as b (prefix, requester, uses)
values (:prefix, :case.requester, jsonb_build_object(:case.id::text, :now::timestamptz))
on conflict (prefix, requester) do update set uses = excluded.uses || coalesce((
    select jsonb_object_agg(id, at) from jsonb_each_text(b.uses) use (id, at)
    where at::timestamptz > :since and id <> :case.id::text
), '{}')
where :at_most > (
    select count(*) from jsonb_each_text(b.uses) use (id, at) where at::timestamptz > :since and id <> :case.id::text
)
returning prefix;

-- name: approved
select c.number, c.id as case_id, k.review_id, k.received_at as at
from commands k, lateral (select id, number from cases where id = k.case_id offset 0) c
where k.actor = 'policy' and k.outcome = 'accepted' and k.kind in ('approve', 'deny', 'ask', 'edit')
    and k.received_at >= :since and k.received_at <= :until and k.received_at < :since + interval '24 hours'
    and split_part(c.number, '-', 1) = :prefix
order by k.received_at desc limit :limit;

-- name: past
-- A round after a person's question or edit could not have been automatic.
select c.number, c.status, c.requester, c.closed_at, c.id, array(
    select json_build_object('facts', r.proposal #> '{findings,facts}', 'missing', r.proposal #> '{findings,missing}')
    from rounds r
    where r.case_id = c.id and not exists (
        select from commands k join rounds earlier using (review_id)
        where k.case_id = c.id and k.outcome = 'accepted' and k.kind in ('ask', 'edit') and earlier.number < r.number
    )
) as rounds, exists (
    select from commands k where k.case_id = c.id and k.outcome = 'accepted' and k.kind in ('ask', 'edit')
) as questioned, exists (
    select from commands k where k.case_id = c.id and k.actor = 'policy'
) as by_policy
from (
    select * from cases
    where playbook = :playbook and closed_at >= :since and closed_at <= :before and (closed_at, id) < (:before, :before_id)
        and erased_at is null and round > 0 and :actor <> all(barred)
    order by closed_at desc, id desc limit :limit
) c
order by c.closed_at desc, c.id desc;
