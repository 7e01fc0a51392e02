create schema directory;

create table people (
    slack_id text primary key,
    name text not null,
    team text not null,
    manager text references people,
    employment text not null
);

create table roles (
    system text not null,
    role text not null,
    privileged boolean not null,
    usual_teams text[] not null,
    owners text[] not null,
    primary key (system, role)
);

create table memberships (
    person text not null references people,
    system text not null,
    role text not null,
    approvers text not null,
    primary key (person, system, role),
    foreign key (system, role) references roles
);

create table operations (id text primary key);

-- The demo workspace's people, with invented teams and roles.
insert into people values
    ('UADMIN', 'Admin', 'it', 'USENIOR', 'employee'),
    ('USENIOR', 'Senior reviewer', 'data', 'UADMIN', 'employee'),
    ('UREVIEWER1', 'Reviewer 1', 'data', 'UREVIEWER2', 'employee'),
    ('UREVIEWER2', 'Reviewer 2', 'finance', 'UADMIN', 'employee'),
    ('UREQUESTER', 'Requester', 'data', 'UREVIEWER1', 'employee'),
    ('UBYSTANDER', 'Bystander', 'finance', 'UREVIEWER2', 'employee'),
    ('UAUDITOR', 'Auditor', 'finance', 'UREVIEWER2', 'employee'),
    ('UGUEST', 'Guest', 'data', 'UREVIEWER1', 'contractor');

insert into roles
select system, role, role = 'admin', usual_teams::text[], '{USENIOR,UADMIN}'
from (values ('wiki', '{data,finance,it}'), ('warehouse', '{data}'), ('billing', '{finance}')) systems (system, usual_teams),
    unnest('{viewer,editor,admin}'::text[]) role;

insert into memberships values ('UREQUESTER', 'wiki', 'viewer', ''), ('UREQUESTER', 'warehouse', 'viewer', '');
