create schema ledger;

create table loans (
    operation_id text primary key,
    applicant_id text not null,
    amount numeric not null check (amount > 0),
    approvers text not null,
    booked_at timestamptz not null default now()
);
