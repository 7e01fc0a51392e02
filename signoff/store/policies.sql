-- name: record_installation!
insert into installation (task_queue, stuck_after) values (:task_queue, :stuck_after)
on conflict (one) do update set task_queue = excluded.task_queue, stuck_after = excluded.stuck_after;

-- name: installation^
select task_queue, stuck_after from installation;

-- name: states
select playbook, policy_version, paused from playbook_states order by playbook;

-- name: lock^
select playbook, policy_version, paused from playbook_states where playbook = :playbook for no key update;

-- name: set_paused!
update playbook_states set paused = :paused where playbook = :playbook;

-- name: confirmed^
select policy_version from confirmations where id = :id;

-- name: confirm!
insert into confirmations (id, policy_version) values (:id, :version);

-- name: version^
select * from policies where playbook = :playbook and version = :version::bigint;

-- name: history
select e.id, e.at, e.kind, e.actor, e.data ->> 'reason' as reason, p.version,
    p.thresholds, earlier.thresholds as earlier
from unnest((select playbook || former_names from playbook_states where playbook = :playbook)) name
cross join lateral (
    select * from events
    where playbook = name and id < :before::bigint
        and kind in ('policy_changed', 'playbook_paused', 'playbook_resumed') and kind = any(:kinds)
    order by id desc limit :limit
) e
left join policies p on p.playbook = :playbook and p.version = (e.data ->> 'version')::int
left join policies earlier on earlier.playbook = :playbook and earlier.version = p.version - 1
order by e.id desc limit :limit;

-- name: live_rounds
-- An approval that has not been acted on is voided too.
select c.playbook_hash, c.request, (
    select r.proposal #> '{findings,facts,threshold}' from rounds r
    where r.case_id = c.id and r.number = c.round
        and not exists (select from operations o where o.review_id = r.review_id and o.effect <> 'unsent')
) as applied
from unnest(array['acting', 'awaiting_review']) wanted (status), lateral (
    select id, round, playbook_hash, request from cases
    where playbook = :playbook and (closed_at is null) = true and status = wanted.status
    order by created_at desc, id desc limit :limit
) c
limit :limit;

-- name: past_results
select c.playbook_hash, c.policy_result, (
    select r.proposal #> '{findings,facts}' from rounds r where r.case_id = c.id and r.number = c.round
) as facts
from (
    select * from cases where playbook = :playbook and closed_at is not null
    order by closed_at desc limit :limit
) c
where c.erased_at is null and exists (select from rounds r where r.case_id = c.id and r.number = c.round)
    and :actor <> all(c.barred);
