-- A person's questions to the model wait in a lane of their own, and so do updates of open modals.
alter table messages drop column lane;
alter table messages add column lane text not null generated always as (
    case
        when kind = 'answer' and data -> 'view' ->> 'type' = 'modal' then 'views.update'
        when kind = 'answer' then 'chat.postEphemeral'
        when kind = 'home' then 'views.publish'
        when kind = 'file' then 'files'
        when kind in ('summon', 'remind') then 'people'
        when kind in ('explain', 'fill_in') then 'model ' || recipient
        when ts is not null then 'chat.update'
        else 'chat.postMessage ' || recipient
    end
) stored;
create index due_messages on messages (lane, priority, id) where drawn < wanted;

-- Each call of the model that a chat message caused. The row is written first, so nothing is asked twice.
create table consultations (
    id text primary key,
    person text not null,
    case_id uuid references cases,
    at timestamptz not null default now(),
    reply json
);
create index consultations_by_person on consultations (person, at);
create index consultations_by_case on consultations (case_id) where case_id is not null;

drop index open_rounds_by_urgency;
create index open_rounds_by_urgency on rounds (expires_at, review_id) where state = 'open';
create index open_cases_by_requester on cases (requester, created_at) where closed_at is null;
create index decisions_by_person on commands (actor, received_at)
    where outcome = 'accepted' and kind in ('approve', 'deny', 'ask', 'edit');

-- Whoever has opened App Home finds it up to date after each of their commands.
create function refresh_home() returns trigger language plpgsql as $$
begin
    update messages set wanted = wanted + 1 where key = 'home:' || new.actor;
    return null;
end $$;
create trigger commands_refresh_home after update of outcome on commands
    for each row when (new.outcome is not null) execute function refresh_home();

-- A reassignment or the evidence can name a group that no playbook does.
create table awaited_groups (
    handle text primary key
);
create function note_awaited_groups() returns trigger language plpgsql as $$
begin
    insert into awaited_groups select handle from unnest(new.awaiting) handle where handle like '@%'
    order by handle on conflict do nothing;
    return null;
end $$;
create trigger rounds_note_awaited_groups after insert or update of awaiting on rounds
    for each row when (new.awaiting <> '{}') execute function note_awaited_groups();
insert into awaited_groups
select distinct handle from rounds, unnest(awaiting) handle where state = 'open' and handle like '@%';
