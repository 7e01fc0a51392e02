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

-- A row for each reviewer that an open round waits for. An index on the array could find a person's
-- rounds, but not in order, so a page would cost as much as the whole inbox.
create table awaited (
    reviewer text collate "C" not null,
    expires_at timestamptz not null,
    review_id text not null,
    case_id uuid not null,
    filed_at timestamptz not null,
    primary key (reviewer, expires_at, review_id)
);
create index awaited_by_age on awaited (reviewer, filed_at, case_id);
create function note_awaited() returns trigger language plpgsql as $$
begin
    if old.state = 'open' then
        delete from awaited
        where reviewer = any(old.awaiting) and expires_at = old.expires_at and review_id = old.review_id;
    end if;
    if new.state = 'open' then
        insert into awaited
        select distinct reviewer, new.expires_at, new.review_id, id, created_at
        from cases, unnest(new.awaiting) reviewer where id = new.case_id;
    end if;
    return null;
end $$;
create trigger rounds_note_awaited after insert or delete or update of state, awaiting, expires_at on rounds
    for each row execute function note_awaited();
