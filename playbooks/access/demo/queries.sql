-- name: add_member(operation_id, person, system, role, approvers)!
-- A repeated operation adds nothing, so it can't bring back a membership that was removed since.
with first_time as (
    insert into operations (id) values (:operation_id) on conflict do nothing returning id
)
insert into memberships (person, system, role, approvers)
select :person, :system, :role, :approvers from first_time
on conflict do nothing;

-- name: remove_member(person, system, role)!
delete from memberships where person = :person and system = :system and role = :role;

-- name: person(person)^
select name from people where slack_id = :person;

-- name: role(system, role)^
select privileged from roles where system = :system and role = :role;

-- name: roles_of(person)
select system || ' ' || role as name from memberships where person = :person order by system, role;

-- name: membership(person, system, role)^
select person, system, role from memberships where person = :person and system = :system and role = :role;
