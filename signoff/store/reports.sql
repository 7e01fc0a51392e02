-- name: listed
-- Each playbook and status gives at most a page from its own range of an index.
with wanted as (
    select * from unnest(:q.playbooks::text[]) playbook, unnest(:q.statuses::text[]) status, unnest(:q.open::boolean[]) open
), found as (
    select c.* from wanted w, lateral (
        select id, created_at from cases
        where playbook = w.playbook and (closed_at is null) = w.open and status = w.status
            and (created_at, id) < (:q.before, :q.before_id) and created_at >= :q.since
        order by created_at desc, id desc limit :limit
    ) c
    where :q.requester::text is null and :q.reviewers::text[] is null
    union
    select c.* from wanted w, lateral (
        select id, created_at from cases
        where requester = :q.requester and playbook = w.playbook and (closed_at is null) = w.open
            and status = w.status and (created_at, id) < (:q.before, :q.before_id) and created_at >= :q.since
        order by created_at desc, id desc limit :limit
    ) c
    union
    select c.* from unnest(:q.reviewers::text[]) name, lateral (
        select a.case_id, a.filed_at from awaited a
        where a.reviewer = name and (a.filed_at, a.case_id) < (:q.before, :q.before_id) and a.filed_at >= :q.since
            and true = any(:q.open::boolean[])
            and exists (
                select from rounds r join cases c on c.id = r.case_id
                where r.review_id = a.review_id and c.playbook = any(:q.playbooks) and c.status = any(:q.statuses)
                    and not coalesce(:q.reviewer::text = any(r.without_a_say), false)
                offset 0
            )
        order by a.filed_at desc, a.case_id desc limit :limit
    ) c
)
select c.number, c.playbook, c.status, c.requester, c.created_at, c.held,
    coalesce(r.awaiting, '{}') as waiting_for,
    case when :actor <> all(c.barred) then r.proposal ->> 'summary' end as summary
from (select id from found order by created_at desc, id desc limit :limit) page
join cases c using (id)
left join rounds r on r.case_id = c.id and r.number = c.round
order by c.created_at desc, c.id desc;

-- name: backlog^
select
    (select count(*) from (select from incidents where resolved_at is null limit :most) one) as incidents,
    (select count(*) from (select from commands where outcome is null limit :most) one) as commands,
    (select count(*) from (select from messages where drawn < wanted limit :most) one) as messages,
    (select count(*) from (select from cases where held limit :most) one) as held;

-- name: open_incidents
select i.*, coalesce((select :actor = any(barred) from cases where id = i.case_id), false) as own
from incidents i where i.resolved_at is null and i.id > :after::bigint order by i.id limit :limit;

-- name: record^
-- One statement, so that every event finds the rows that it refers to.
select json_build_object(
    'events', array(select e from events e where case_id = :id order by id),
    'rounds', array(select r from rounds r where case_id = :id order by number),
    'commands', array(select k from commands k where case_id = :id order by seq),
    'evidence', array(select v from evidence v where case_id = :id order by fetched_at),
    'notes', array(select n from notes n where case_id = :id order by revision),
    'operations', array(select o from operations o where case_id = :id order by attempted_at)
)::text as record;
