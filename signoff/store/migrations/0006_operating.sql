-- Restores. A dump gets new object ids, another cluster has another identifier, and a point-in-time
-- recovery or a failover starts a new timeline.
create function database_identity() returns text language plpgsql as $$
declare
    objects text := concat_ws(
        '/', (select oid from pg_database where datname = current_database()), 'operations'::regclass::oid
    );
begin
    return concat_ws(
        '/', objects, (pg_control_system()).system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8)
    );
exception when insufficient_privilege or feature_not_supported or object_not_in_prerequisite_state then
    return objects;  -- A managed Postgres may keep its cluster to itself.
end $$;
alter table installation add column reconciled_on text default database_identity();
create function restored() returns boolean language plpgsql as $$
begin
    return exists (select from installation where reconciled_on is distinct from database_identity());
end $$;

-- An operation that is found after a restore has no recorded send, and its approvals may be lost.
alter table operations drop constraint operations_check, add constraint sent_only_if_approved
    check (kind <> 'action' or sends = 0 or (review_id is not null and cardinality(approvers) > 0));

-- Retention. A command that arrives after the erasure makes its case due again.
alter table cases add column erased_at timestamptz, add column erased_seq int;
create index cases_to_erase on cases (closed_at) where closed_at is not null and erased_seq is distinct from last_seq;
create index incidents_by_case on incidents (case_id) where case_id is not null;
create index webhooks_by_case on webhooks (case_id);
create index chat_by_age on messages (not_before) where key like 'chat:%';
create index consultations_by_age on consultations (at);
-- No caller's key has a control character, so none can pass for an erased one.
create function erased_key(key text) returns text language sql immutable
    return chr(31) || encode(sha256(convert_to(key, 'UTF8')), 'hex');

-- The export's filters. Events arrive in order of time, and the two B-trees hold few distinct keys.
create index events_by_time on events using brin (at) with (autosummarize = on);
create index events_by_playbook on events (playbook);
create index events_by_actor on events (actor) where actor is not null;

-- Change data capture. Before Postgres 18 a generated column is not published, and from 18 on an
-- unpublished one in a replica identity blocks updates. So a trigger keeps this one.
alter table cases alter column holds_key drop expression;
create function note_holds_key() returns trigger language plpgsql as $$
begin
    new.holds_key := new.keyed_by_caller or new.status = 'approved'
        or (new.closed_at is null and new.status not in ('denied', 'expired', 'cancelled'));
    return new;
end $$;
create trigger cases_note_holds_key before insert or update of keyed_by_caller, status, closed_at on cases
    for each row execute function note_holds_key();

-- With only the key, an update's record would lack the row's old values and its unchanged long ones.
alter table cases replica identity full;
alter table rounds replica identity full;
alter table commands replica identity full;
alter table operations replica identity full;
alter table notes replica identity full;
alter table evidence replica identity full;
alter table turns replica identity full;
alter table events replica identity full;
alter table incidents replica identity full;
alter table absences replica identity full;
alter table playbooks replica identity full;
alter table playbook_states replica identity full;
alter table policies replica identity full;
