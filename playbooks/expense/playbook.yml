format: 1
title: Expense claim
prefix: EXPENSE
instructions: prompt.md
summary: ${request.purpose} (${request.category})

form:
  purpose: {type: text, hint: "What did you buy, and what for?"}
  amount: {type: money, currency: USD, min: 0.01, editable: true}
  category:
    type: choice
    options: [meals, travel, equipment, software]
  receipt: {type: text, label: Receipt number}
key: [requester, receipt]            # a second claim is a repeat, unless a program gives each its own key

connections:
  payroll: {url_env: PAYROLL_URL, token_env: PAYROLL_TOKEN}

evidence:
  employee:
    http: payroll
    get: /employees/${requester.id}
    max_age: 1d

thresholds:
  values: {automatic_up_to: 25, finance_above: 500, usual_up_to: 5000}

rules:
  Employment:
    value: ${employee.employment}
    refer_unless_in: [employee]
  Amount:
    value: ${request.amount}
    format: money
    refer_above: ${threshold.usual_up_to}

review:
  channel: "#expense-reviews"
  auto_approve:                      # software comes with terms, which legal reads at any price
    when: ${request.amount <= threshold.automatic_up_to && request.category != 'software'}
    at_most: 3
    per: 1d
  stages:
    - reviewers: ["${employee.manager}"]
    - all_of:
        - reviewers: ["@finance"]
          when: ${request.amount > threshold.finance_above}
        - reviewers: ["@legal"]
          when: ${request.category == 'software'}
  remind_after: 1d
  expire_after: 7d

action:
  label: Reimburse ${employee.name}
  with:
    employee: ${employee.id}
    amount: ${request.amount}
    receipt: ${request.receipt}
  run:
    http: payroll
    post: /reimbursements
    idempotency_header: Idempotency-Key
  look_up:
    http: payroll
    get: /reimbursements/${operation_id}
  delivered_when: ${found == action}
