-- name: is_unreconciled^
select restored();

-- name: hold!
update installation set reconciled_on = null;

-- name: release!
update installation set reconciled_on = database_identity();

-- name: unknown_cases
select id from unnest(:ids::uuid[]) given (id) where not exists (select from cases where id = given.id);

-- name: rounds
select * from rounds where case_id = :case_id order by number;
