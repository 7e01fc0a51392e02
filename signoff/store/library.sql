-- name: in_force
select playbook, installed_hash, removed, not removed or exists (
    select from cases where playbook = s.playbook and (closed_at is null) = true
) as in_use
from playbook_states s order by playbook;

-- name: playbook^
select name, source, prompt from playbooks where hash = :hash;

-- name: policy^
select thresholds from policies where playbook = :playbook and version = :version;

-- name: note_file!
-- Touches the row only when the file's values are new.
update playbook_states set file_digest = file.digest
from (select encode(sha256(convert_to(:thresholds::text::jsonb::text, 'UTF8')), 'hex') as digest) file
where playbook = :playbook.name and installed_hash = :playbook.hash and file_digest is distinct from file.digest;

-- name: add_policy^
with state as (
    update playbook_states set policy_version = policy_version + 1, revision = revision + 1 where playbook = :playbook
    returning policy_version
), logged as (
    insert into events (playbook, at, kind, actor, data)
    select :playbook, now(), 'policy_changed', :author,
        jsonb_build_object('version', policy_version, 'reason', :reason::text, 'thresholds', :thresholds::text::jsonb)
    from state
)
insert into policies (playbook, version, thresholds, author, reason)
select :playbook, policy_version, :thresholds::text::json, :author, :reason from state
returning version;
