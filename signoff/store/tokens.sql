-- name: add^
insert into tokens (name, hash, playbooks, reads_evidence, created_by, created_at)
values (:token.name, :hash, :token.playbooks, :token.reads_evidence, :token.created_by, :token.created_at)
on conflict (name) do nothing
returning name;

-- name: find_live^
select * from tokens where hash = :hash and revoked_at is null;

-- name: listed
select * from tokens order by name;

-- name: revoke^
update tokens set revoked_at = now() where name = :name and revoked_at is null returning name;
