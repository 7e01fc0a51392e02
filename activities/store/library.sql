-- name: install!
with state as (
    insert into playbook_states (playbook) values (:playbook.name) on conflict do nothing
)
insert into playbooks (hash, name, source, prompt)
values (:playbook.hash, :playbook.name, :playbook.source, :playbook.prompt)
on conflict do nothing;

-- name: playbook^
select name, source, prompt from playbooks where hash = :hash;

-- name: policy^
select thresholds from policies where playbook = :playbook and version = :version;

-- name: note_file!
-- Touches the row only when the file's values are new.
update playbook_states set file_digest = file.digest
from (select encode(sha256(convert_to(:thresholds::text::jsonb::text, 'UTF8')), 'hex') as digest) file
where playbook = :playbook and file_digest is distinct from file.digest;

-- name: add_policy^
with state as (
    update playbook_states set policy_version = policy_version + 1 where playbook = :playbook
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
