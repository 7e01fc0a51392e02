alter table cases add supplied json not null default '{}';

-- A revoked token keeps its name, so that a name in the log means one token for ever.
create table tokens (
    name text primary key,
    hash text not null unique,
    playbooks text[] not null,
    reads_evidence boolean not null,
    created_by text not null,
    created_at timestamptz not null,
    revoked_at timestamptz
);

-- The webhook outbox. A row is deleted once it is delivered or given up.
create table webhooks (
    id text primary key,
    case_id uuid not null references cases,
    connection text not null,
    outcome text not null,
    round int not null,
    body text not null,
    attempts int not null default 0,
    due_at timestamptz not null default now()
);
create index due_webhooks on webhooks (due_at);

create function wake_pollers() returns trigger language plpgsql as $$
begin
    perform pg_notify('outcomes', new.id::text);
    return null;
end $$;
create trigger cases_wake_pollers after update on cases for each row when (
    (new.status <> old.status and new.status not in ('gathering', 'awaiting_review', 'acting'))
    or (new.operation_id is distinct from old.operation_id and new.supplied -> 'action' is not null)
) execute function wake_pollers();
