-- name: begin!
insert into consultations (id, person, case_id)
select :id, :person, :case_id
where (select count(*) from consultations where person = :person and at > now() - interval '1 hour') < :per_hour
on conflict do nothing;

-- name: finish!
update consultations set reply = :reply where id = :id;

-- name: find^
select reply from consultations where id = :id and person = :person;
