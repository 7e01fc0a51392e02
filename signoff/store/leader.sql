-- name: try_to_lead^
-- If the leader's machine vanishes, the server ends its session, and with it the lock.
select pg_try_advisory_lock(hashtext('signoff leader')) as leads, set_config('idle_session_timeout', '30s', false);

-- name: ping!
select;
