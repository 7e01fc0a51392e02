-- name: lock#
select pg_advisory_xact_lock(hashtext('signoff migrations'));
create table if not exists migrations (name text primary key, applied_at timestamptz not null default now());

-- name: applied
select name from migrations;

-- name: record!
insert into migrations (name) values (:name);
