create schema payroll;

create table employees (
    id text primary key,
    name text not null,
    manager text not null references employees,
    employment text not null
);

create table reimbursements (
    operation_id text primary key,
    employee text not null references employees,
    amount numeric not null check (amount > 0),
    receipt text not null,
    approvers text not null,
    paid_at timestamptz not null default now()
);

-- The demo workspace's people, with invented managers. No manager is in finance or legal, because one
-- person can't sign a claim twice.
insert into employees values
    ('UADMIN', 'Admin', 'UREVIEWER2', 'employee'),
    ('USENIOR', 'Senior reviewer', 'UREVIEWER2', 'employee'),
    ('UREVIEWER1', 'Reviewer 1', 'UREVIEWER2', 'employee'),
    ('UREVIEWER2', 'Reviewer 2', 'UREVIEWER1', 'employee'),
    ('UREQUESTER', 'Requester', 'UREVIEWER1', 'employee'),
    ('UBYSTANDER', 'Bystander', 'UREVIEWER2', 'employee'),
    ('UAUDITOR', 'Auditor', 'UREVIEWER2', 'employee'),
    ('UGUEST', 'Guest', 'UREVIEWER1', 'contractor');
