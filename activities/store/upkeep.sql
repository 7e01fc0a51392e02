-- name: policy_versions
select playbook, policy_version from playbook_states;

-- name: unchecked_rounds
select r.case_id, r.review_id, c.playbook_hash, c.request, r.proposal #> '{findings,facts,threshold}' as applied
from rounds r join cases c on c.id = r.case_id
where r.state = 'open' and r.playbook = :playbook and r.policy_checked < :version
    and not exists (select from commands k where k.case_id = c.id and k.outcome is null)
limit :limit;

-- name: mark_checked!
update rounds set policy_checked = :version where review_id = any(:review_ids) and policy_checked < :version;

-- name: resumed_cases
select c.id from playbook_states s join cases c on c.playbook = s.playbook and c.held
where not s.paused and not exists (select from commands k where k.case_id = c.id and k.outcome is null)
limit :limit;
