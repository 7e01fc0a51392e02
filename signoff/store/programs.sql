-- name: add_token^
insert into tokens (name, hash, playbooks, reads_evidence, created_by, created_at)
values (:token.name, :hash, :token.playbooks, :token.reads_evidence, :token.created_by, :token.created_at)
on conflict (name) do nothing
returning name;

-- name: live_token^
select * from tokens where hash = :hash and revoked_at is null;

-- name: tokens
select * from tokens order by name;

-- name: revoke_token^
update tokens set revoked_at = now() where name = :name and revoked_at is null returning name;

-- name: metrics^
select
    extract(epoch from (select opened_at from rounds where case_id = c.id and number = 1) - c.created_at)
        as seconds_to_review,
    extract(epoch from (
        select (votes -> -1 ->> 'at')::timestamptz from rounds
        where case_id = c.id and number = c.round and state in ('approved', 'denied')
    ) - c.created_at) as seconds_to_decision,
    extract(epoch from c.closed_at - c.created_at) as seconds_to_close,
    c.round as rounds,
    (select count(*) from evidence where case_id = c.id and not starts_with(name, 'supplied.')) as tool_calls,
    (select count(*) from events where case_id = c.id and kind = 'attempt_failed') as failed_attempts,
    t.*
from cases c, lateral (
    select count(*) as model_turns, coalesce(sum(input_tokens), 0) as input_tokens,
        coalesce(sum(output_tokens), 0) as output_tokens
    from turns where case_id = c.id
) t
where c.id = :id;
