-- name: by_health
-- Each count reads one range of an index, and stops at the limit.
with troubled as (
    select i.verdict, c.status, c.closed_at is null as open
    from (select verdict, case_id from incidents where resolved_at is null limit :most) i,
        lateral (select status, closed_at from cases where id = i.case_id offset 0) c
), stages (status, verdict) as (
    values ('gathering', 'working'), ('acting', 'working'), ('awaiting_review', 'waiting'), ('awaiting_info', 'waiting')
)
select verdict, count(*) as cases from troubled group by verdict
union all
select verdict, greatest(0, sum(
    (
        select count(*) from playbook_states s, lateral (
            select from cases
            where playbook = s.playbook and (closed_at is null) = true and status = stages.status limit :most
        ) one
    ) - (select count(*) from troubled t where t.open and t.status = stages.status)
))::bigint
from stages group by verdict;
