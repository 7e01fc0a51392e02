-- name: install!
-- Without a digest, thresholds that later come from the folder again are imported again.
update playbook_states set
    confirmed_until = case when :sourced then '-infinity' else 'infinity' end::timestamptz,
    file_digest = null, unreadable_since = null
where playbook = :playbook and (confirmed_until <> 'infinity') <> :sourced;

-- name: confirm^
update playbook_states s set confirmed_until = now() + :lasts, unreadable_since = null, file_digest = null
where playbook = :playbook
returning exists (
    select from policies p
    where p.playbook = s.playbook and p.version = s.policy_version and p.thresholds::jsonb = :thresholds::text::jsonb
) as unchanged;

-- name: withdraw^
update playbook_states set confirmed_until = '-infinity', unreadable_since = coalesce(unreadable_since, now())
where playbook = :playbook
returning unreadable_since;
