-- What the running service uses, so that the CLI needs neither its folders nor its settings.
alter table playbook_states add column installed_hash text references playbooks;
create table installation (
    one boolean primary key default true check (one),
    task_queue text not null,
    stuck_after interval not null
);

-- Each confirmed change to a playbook, so that its redelivery counts once.
create table confirmations (
    id text primary key,
    policy_version int not null
);
create index playbook_changes on events (playbook, id)
    where kind in ('policy_changed', 'playbook_paused', 'playbook_resumed');

-- A list merges the newest rows of each playbook and status that it asks for.
create index cases_listed on cases (playbook, (closed_at is null), status, created_at, id);
create index cases_listed_by_requester on cases (requester, playbook, (closed_at is null), status, created_at, id);
create index closed_cases on cases (playbook, closed_at) where closed_at is not null;
create index open_incidents_by_age on incidents (id) where resolved_at is null;

alter table cases add column counted boolean not null default false;
create index cases_to_count on cases (closed_at) where closed_at is not null and not counted;
create table daily_stats (
    day date not null,
    playbook text not null,
    measure text not null,
    total bigint not null,
    primary key (day, playbook, measure)
);
