-- name: in_force
select playbook, installed_hash, removed, not removed or exists (
    select from cases where playbook = s.playbook and (closed_at is null) = true
) as in_use
from playbook_states s order by playbook;

-- name: playbook^
select name, source, prompt, (
    select code from playbook_states where p.name = playbook or p.name = any(former_names) order by p.name = playbook desc limit 1
) from playbooks p where hash = :hash;

-- name: policy^
select thresholds from policies where playbook = :playbook and version = :version;
