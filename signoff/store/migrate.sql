-- name: lock#
select pg_advisory_xact_lock(hashtext('signoff migrations'));
create table if not exists migrations (name text primary key, applied_at timestamptz not null default now());
-- Every query queues behind a migration that waits for a table, so it must not wait for long.
set local lock_timeout = '10s';

-- name: applied
select name from migrations;

-- name: record!
insert into migrations (name) values (:name);
