-- Content is `json`, not `jsonb`, because a card keeps the playbook's order of fields.

create table playbooks (
    hash text primary key,
    name text not null,
    source text not null,
    prompt text not null,
    created_at timestamptz not null default now()
);

create table playbook_states (
    playbook text primary key,
    policy_version int not null default 0,
    file_digest text,
    paused boolean not null default false
);

create table policies (
    playbook text not null references playbook_states,
    version int not null,
    thresholds json not null,
    author text not null,
    reason text not null,
    created_at timestamptz not null default now(),
    primary key (playbook, version)
);

create table case_numbers (
    prefix text primary key,
    last bigint not null
);

create table cases (
    id uuid primary key,
    number text not null unique,
    playbook text not null references playbook_states,
    playbook_hash text not null references playbooks,
    key text not null,
    keyed_by_caller boolean not null,
    filed_key text,
    previous text references cases (number),
    requester text not null,
    barred text[] not null,
    request json not null,
    revision int not null,
    status text not null check (status in (
        'gathering', 'awaiting_review', 'awaiting_info', 'acting',
        'approved', 'denied', 'expired', 'cancelled', 'failed'
    )),
    step text not null,
    look int not null,
    fresh_from_look int not null,
    findings json,
    turns int not null default 0,
    draft_edits json not null,
    pending_edit json,
    round int not null,
    policy_result text,
    operation_id text,
    held boolean not null,
    last_seq int not null,
    created_at timestamptz not null,
    deadline timestamptz not null,
    quiet_until timestamptz,
    nudged_at timestamptz,
    wake_at timestamptz,
    progress_at timestamptz not null,
    watch_at timestamptz,
    closed_at timestamptz,
    -- A caller's key names its case for ever. Key fields are free again once a case came to nothing.
    holds_key boolean not null generated always as (
        keyed_by_caller or status = 'approved'
        or (closed_at is null and status not in ('denied', 'expired', 'cancelled'))
    ) stored
);
create unique index one_case_per_key on cases (playbook, keyed_by_caller, key) where holds_key;
create index cases_by_key on cases (playbook, keyed_by_caller, key, created_at);
create index cases_by_filed_key on cases (filed_key) where filed_key is not null;
create index cases_by_requester on cases (requester, created_at);
create index cases_to_watch on cases (watch_at) where watch_at is not null;
create index open_cases on cases (id) where closed_at is null;
create index held_cases on cases (playbook) where held;

create table notes (
    case_id uuid not null references cases,
    revision int not null,
    request json not null,
    author text not null,
    question text,
    text text not null,
    files json not null,
    primary key (case_id, revision)
);

create table files (
    case_id uuid not null references cases,
    id text not null,
    name text not null,
    content bytea,
    error text,
    primary key (case_id, id)
);

create table evidence (
    case_id uuid not null references cases,
    tool_call_id text not null,
    look int not null,
    name text not null,
    label text not null,
    source text not null,
    arguments jsonb not null,
    result json,
    error text,
    fetched_at timestamptz not null,
    expires_at timestamptz,
    primary key (case_id, tool_call_id)
);

-- Text, because the model's thinking is bound to the exact messages before it.
create table turns (
    case_id uuid not null references cases,
    look int not null,
    number int not null,
    request text not null,
    reply text not null,
    model text not null,
    prompt_version text not null,
    input_tokens int not null,
    output_tokens int not null,
    created_at timestamptz not null default now(),
    primary key (case_id, look, number)
);

create table rounds (
    review_id text primary key,
    case_id uuid not null references cases,
    playbook text not null,
    number int not null,
    state text not null,
    proposal json not null,
    digest text not null,
    stages json not null,
    override text[] not null,
    votes json not null,
    awaiting text[] not null,
    claimed_by text,
    evidence_ids text[] not null,
    evidence_expires_at timestamptz,
    policy_checked int not null,
    opened_at timestamptz not null,
    expires_at timestamptz not null,
    remind_at timestamptz,
    escalate_at timestamptz,
    ended_because text,
    unique (case_id, number)
);
create unique index one_open_round_per_case on rounds (case_id) where state in ('open', 'questioned');
create index open_rounds_by_policy on rounds (playbook, policy_checked) where state = 'open';

create table commands (
    id text primary key,
    case_id uuid not null references cases,
    seq int not null,
    kind text not null,
    actor text not null,
    review_id text,
    details json not null,
    reply_to json,
    received_at timestamptz not null,
    outcome text,
    deliveries int not null default 0,
    deliver_at timestamptz not null default now() + interval '5 seconds',
    unique (case_id, seq)
);
create unique index one_vote_per_person_and_round on commands (review_id, actor)
    where outcome = 'accepted' and kind in ('approve', 'deny', 'ask', 'edit');
create index pending_commands on commands (case_id, seq) where outcome is null;
create index commands_to_deliver on commands (deliver_at) where outcome is null;

create table operations (
    id text primary key,
    case_id uuid not null references cases,
    review_id text unique references rounds,
    kind text not null,
    action json not null,
    approvers text[] not null,
    effect text not null,
    sends int not null,
    checks int not null,
    reply text,
    detail text not null,
    vouched_by text,
    attempted_at timestamptz,
    check_at timestamptz,
    check (kind <> 'action' or (review_id is not null and cardinality(approvers) > 0))
);
create index operations_by_case on operations (case_id);
create unique index one_effect_per_case on operations (case_id)
    where kind = 'action' and effect in ('attempted', 'unknown', 'verified', 'unverified', 'vouched');

create table events (
    id bigint generated always as identity primary key,
    case_id uuid references cases,
    playbook text,
    at timestamptz not null,
    kind text not null,
    actor text,
    data jsonb not null
);
create index events_by_case on events (case_id, id);

create function refuse_change() returns trigger language plpgsql as $$
begin
    raise exception 'the event log is append-only';
end $$;
create trigger events_are_append_only before update or delete or truncate on events
    for each statement execute function refuse_change();

-- The Slack outbox. A message is due while `drawn` is behind `wanted`.
create table messages (
    id bigint generated always as identity primary key,
    key text not null unique,
    kind text not null,
    recipient text not null,
    case_id uuid references cases,
    review_id text,
    data json not null,
    priority smallint not null,
    wanted int not null default 1,
    drawn int not null default 0,
    not_before timestamptz not null default now(),
    channel text,
    thread_ts text,
    ts text,
    posting_since timestamptz,
    sweep_at timestamptz,
    failures int not null default 0,
    error text,
    -- Messages in one lane share one of Slack's rate limits.
    lane text not null generated always as (
        case
            when kind = 'answer' then 'chat.postEphemeral'
            when kind = 'home' then 'views.publish'
            when kind = 'file' then 'files'
            when kind in ('summon', 'remind') then 'people'
            when ts is not null then 'chat.update'
            else 'chat.postMessage ' || recipient
        end
    ) stored
);
create index due_messages on messages (lane, priority, id) where drawn < wanted;
create index messages_by_case on messages (case_id);
create index messages_in_slack on messages (channel, ts) where ts is not null;
create index messages_to_sweep on messages (sweep_at) where sweep_at is not null;

create function wake_sender() returns trigger language plpgsql as $$
begin
    perform pg_notify('outbox', new.lane);
    return null;
end $$;
create trigger messages_wake_sender after insert or update of wanted, ts on messages
    for each row when (new.drawn < new.wanted) execute function wake_sender();

-- Who has been told of a round, and who has been reminded of anything lately.
create table summoned (
    review_id text not null references rounds,
    person text not null,
    primary key (review_id, person)
);
create table reminded (
    person text primary key,
    at timestamptz not null
);

-- What Slack last said of people, groups and channels. A row counts if fetched after its last change.
create table directory (
    key text primary key,
    value json,
    fetched_at timestamptz not null default '-infinity',
    changed_at timestamptz not null default '-infinity'
);

create table absences (
    person text primary key,
    stand_in text not null check (stand_in <> person),
    until timestamptz not null
);
create index absences_by_stand_in on absences (stand_in);

create table incidents (
    id bigint generated always as identity primary key,
    subject text not null,
    case_id uuid references cases,
    playbook text,
    verdict text not null,
    cause text not null,
    evidence text not null,
    next_step text not null,
    operation_id text,
    opened_at timestamptz not null default now(),
    checked_at timestamptz not null default now(),
    told_at timestamptz,
    resolved_at timestamptz
);
create unique index one_open_incident on incidents (subject) where resolved_at is null;
create index open_incidents_by_cause on incidents (cause, playbook, told_at) where resolved_at is null;
