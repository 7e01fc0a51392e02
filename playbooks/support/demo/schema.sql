create schema helpdesk;

create table agents (id text primary key);
insert into agents values ('UREVIEWER1'), ('UREVIEWER2'), ('USENIOR');

create sequence ticket_numbers start 1001;
create table tickets (
    id text primary key default 'T-' || nextval('ticket_numbers'),
    tenant text not null,
    idempotency_key text,
    subject text not null,
    body text not null,
    requester text not null,
    status text not null default 'open' check (status in ('open', 'answered', 'with_person', 'closed')),
    revision integer not null default 1,
    comments text[] not null default '{}',
    replies text[] not null default '{}',
    case_id text,
    unique (tenant, idempotency_key)
);

-- Refusals are kept too, so that a late copy of a refused call can never take effect.
create table operations (
    id text primary key,
    ticket_id text not null references tickets,
    kind text not null check (kind in ('reply', 'handover')),
    text text not null,
    http_status integer not null,
    answer jsonb not null
);

create table events (
    position bigint generated always as identity primary key,
    id uuid not null default gen_random_uuid(),
    ticket_id text not null references tickets,
    kind text not null check (kind in ('TicketCreated', 'TicketUpdated')),
    note text,
    operation_id text,
    outcome text  -- Null until Signoff has answered.
);
create index on events (ticket_id, position) where outcome is null;

create table articles (
    id text primary key,
    title text not null,
    body text not null,
    words tsvector not null generated always as (
        setweight(to_tsvector('english', title), 'A') || to_tsvector('english', body)
    ) stored
);
create sequence article_numbers start 101;
