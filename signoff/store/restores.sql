-- name: is_unreconciled^
select restored();

-- name: hold!
update installation set reconciled_on = null;

-- name: release!
update installation set reconciled_on = database_identity();

-- name: unknown_cases
select id from unnest(:ids::uuid[]) given (id) where not exists (select from cases where id = given.id);

-- name: skip_numbers!
insert into case_numbers (prefix, last) select unnest(:prefixes::text[]), :count
on conflict (prefix) do update set last = case_numbers.last + excluded.last;

-- name: rounds
select * from rounds where case_id = :case_id order by number;
