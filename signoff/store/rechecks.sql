-- name: unchecked_rounds
select r.case_id, r.review_id, r.policy_checked, c.playbook_hash, c.request,
    r.proposal #> '{findings,facts,threshold}' as applied
from rounds r join cases c on c.id = r.case_id
where r.state = 'open' and r.playbook = :state.playbook and r.policy_checked < :state.revision
    and not exists (select from commands k where k.case_id = c.id and k.outcome is null)
limit :limit;

-- name: unchecked_approvals
select r.case_id, r.review_id, r.policy_checked, c.playbook_hash, c.request,
    r.proposal #> '{findings,facts,threshold}' as applied
from cases c join rounds r on r.case_id = c.id and r.number = c.round
where c.held and c.playbook = :state.playbook and c.status = 'acting' and r.policy_checked < :state.revision
    and not exists (select from commands k where k.case_id = c.id and k.outcome is null)
limit :limit;

-- name: mark_checked!
update rounds set policy_checked = :revision where review_id = any(:review_ids) and policy_checked < :revision;

-- name: resumed_cases
-- An admin's pause holds actions only, so a case that waited for its thresholds goes on through one.
select c.id from playbook_states s
cross join unnest(case when s.paused or restored() then '{gathering}' else '{gathering,acting,denied,expired}' end::text[]) resumed
cross join lateral (
    select id from cases held
    where held.held and held.playbook = s.playbook and held.status = resumed
        and not exists (select from commands k where k.case_id = held.id and k.outcome is null)
    order by held.created_at limit :limit
) c
where s.confirmed_until > now()
limit :limit;
