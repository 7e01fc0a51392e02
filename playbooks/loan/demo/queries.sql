-- name: book(operation_id, applicant_id, amount, approvers)!
insert into loans (operation_id, applicant_id, amount, approvers)
values (:operation_id, :applicant_id, :amount, :approvers)
on conflict do nothing;

-- name: loan(operation_id)^
select applicant_id, to_json(amount) as amount from loans where operation_id = :operation_id;

-- name: latest()
select operation_id, applicant_id, to_json(amount) as amount, approvers, to_json(booked_at) as booked_at
from loans order by loans.booked_at desc limit 100;
