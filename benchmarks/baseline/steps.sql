-- name: create_tables#
create table cases (
    id uuid primary key,
    number text not null unique,
    request jsonb not null,
    status text not null default 'new'
);
create table records (
    case_id uuid not null references cases,
    seq int not null,
    kind text not null,
    body jsonb not null,
    at timestamptz not null default now(),
    primary key (case_id, seq)
);

-- name: open_case!
insert into cases (id, number, request) values (:id, :number, :request) on conflict do nothing;

-- name: set_status!
update cases set status = :status where id = :id;

-- name: write!
insert into records (case_id, seq, kind, body) values (:case_id, :seq, :kind, :body) on conflict do nothing;
