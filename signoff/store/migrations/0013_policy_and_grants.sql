alter table cases
    add for_people boolean not null default false,
    add timed boolean not null default false,
    add likenesses text[] not null default '{}';
create index cases_for_people on cases using gin (likenesses) where for_people;
create index denied_cases on cases (request_key) where status = 'denied';

-- When each of a requester's latest cases was approved by policy.
create table budgets (
    prefix text not null,
    requester text not null,
    uses jsonb not null,
    primary key (prefix, requester)
);

create table grants (
    case_id uuid primary key references cases,
    number text not null,
    subject text not null,
    holder text not null,
    approvers text[] not null,
    state text not null,
    ends_at timestamptz not null,
    warn_at timestamptz,
    check_at timestamptz,
    ended_by text,
    covered_by text
);
alter table grants replica identity full;
create index open_grants_by_subject on grants (subject, ends_at) where state in ('starting', 'live', 'covered', 'ending');
create index ended_grants_by_subject on grants (subject, ends_at) where state = 'ended';
create index live_grants on grants (ends_at) where state in ('starting', 'live', 'ending');
create index live_grants_by_holder on grants (holder, ends_at) where state in ('starting', 'live', 'ending');
create index live_grants_by_approver on grants ((approvers[cardinality(approvers)]), ends_at)
    where state in ('starting', 'live', 'ending');

-- One case at a time grants or undoes a thing.
create table grant_leases (
    subject text primary key,
    case_id uuid not null,
    until timestamptz not null
);

-- The Python of a playbook with an undo, so that its grants end even if its folder is removed.
alter table playbook_states add code json;

-- A holder's Home shows a grant as soon as it begins or ends.
create function refresh_holders_home() returns trigger language plpgsql as $$
begin
    update messages set wanted = wanted + 1 where key = 'home:' || new.holder;
    return null;
end $$;
create trigger grants_refresh_home after update of state on grants
    for each row when (new.state <> old.state) execute function refresh_holders_home();
