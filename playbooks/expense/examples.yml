# Invented people and claims.
A small claim is paid without a reviewer:
  request: &lunch {purpose: Lunch with a candidate, amount: 25, category: meals, receipt: R-1}
  answers:
    employee: &employee
      body: {id: U1, name: Ana, manager: UMANAGER, employment: employee}
    run: {status: 201}
    look_up:
      body: {employee: U1, amount: 25, receipt: R-1}
  expect:
    automatic: true
    sent:
      run:
        post: /reimbursements
        body: {employee: U1, amount: 25, receipt: R-1}
    outcome: done
    effect: verified

A cent more goes to the manager:
  request: {<<: *lunch, amount: 25.01}
  answers: {employee: *employee}
  expect:
    automatic: false
    reviewers: [[UMANAGER]]

A contractor's small claim goes to the manager:
  request: *lunch
  answers:
    employee:
      body: {id: U2, name: Raj, manager: UMANAGER, employment: contractor}
  expect:
    automatic: false
    rules: {Employment: refer}

Nothing is paid to someone whom payroll doesn't know:
  request: *lunch
  answers:
    employee: {status: 404}
  expect:
    automatic: false
    can_approve: false

Cheap software still goes to legal:
  request: {<<: *lunch, amount: 5, category: software}
  answers: {employee: *employee}
  expect:
    automatic: false
    reviewers: [[UMANAGER], ["@legal"]]

Costly software goes to finance and legal:
  request: {<<: *lunch, amount: 500.01, category: software}
  answers: {employee: *employee}
  expect:
    reviewers: [[UMANAGER], ["@finance"], ["@legal"]]
