-- name: employee(id)^
select id, name, manager, employment from employees where id = :id;

-- name: reimburse(operation_id, employee, amount, receipt, approvers)!
insert into reimbursements (operation_id, employee, amount, receipt, approvers)
values (:operation_id, :employee, :amount, :receipt, :approvers)
on conflict do nothing;

-- name: reimbursement(operation_id)^
select employee, to_json(amount) as amount, receipt from reimbursements where operation_id = :operation_id;
