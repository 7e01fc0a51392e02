-- name: lock!
select pg_advisory_xact_lock(hashtext('signoff deploys'));

-- name: note_process!
with forgotten as (
    delete from processes
    where id in (select id from processes where id <> :id and seen_at < now() - :gone for update skip locked)
)
insert into processes (id, hashes, seen_at, stopped) values (:id, :hashes, now(), :stopped)
on conflict (id) do update set hashes = excluded.hashes, seen_at = excluded.seen_at, stopped = excluded.stopped;

-- name: running^
select array(
    select unnest(hashes) from processes where seen_at >= now() - :gone and (:heed_stopped or not stopped)
) as hashes;

-- name: past^
with files as (select * from policies where playbook = :playbook.name and author = 'playbook')
select exists (select from playbooks where hash = :playbook.hash) as had_version,
    exists (select from files where thresholds::jsonb = :thresholds::text::jsonb) as had_file,
    (select thresholds from files order by version desc limit 1) as last_file;

-- name: store!
with state as (
    insert into playbook_states (playbook) values (:playbook.name) on conflict do nothing
)
insert into playbooks (hash, name, source, prompt)
values (:playbook.hash, :playbook.name, :playbook.source, :playbook.prompt)
on conflict do nothing;

-- name: install!
update playbook_states set
    installed_hash = :playbook.hash, removed = false, revision = revision + 1,
    review_revision = case when :same_review then review_revision else revision + 1 end
where playbook = :playbook.name;

-- name: keep_code!
update playbook_states set code = :code where playbook = :playbook;

-- name: remove!
update playbook_states set removed = true where playbook = :playbook;

-- name: lock_cases!
-- Steps lock a case before its rounds, so a rename that began with the rounds could deadlock.
lock table cases in exclusive mode;

-- name: rename!
-- Cases and policies follow by their foreign keys. The event log keeps the name of the time.
with renamed_rounds as (
    update rounds set playbook = :new where playbook = :old
), renamed_incidents as (
    update incidents set playbook = :new where playbook = :old
), renamed_stats as (
    update daily_stats set playbook = :new where playbook = :old
), renamed_tokens as (
    update tokens set playbooks = array_replace(playbooks, :old, :new) where :old = any(playbooks)
)
update playbook_states set playbook = :new, former_names = array_remove(former_names, :new) || playbook
where playbook = :old;
