-- name: lock#
-- Two handovers at once could otherwise make a chain.
lock table absences in share row exclusive mode;

-- name: involving
select * from absences where (person = :person or stand_in = :person) and until > now() order by until, person;

-- name: save!
insert into absences (id, person, stand_in, until) values (:absence.id, :absence.person, :absence.stand_in, :absence.until)
on conflict (person) do update set id = excluded.id, stand_in = excluded.stand_in, until = excluded.until;

-- name: end^
delete from absences
where person = :person and :actor in (person, stand_in) and until > now() and id = coalesce(:id, id)
returning *;
