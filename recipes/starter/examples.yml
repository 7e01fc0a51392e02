# `signoff playbook test` runs these with no service.
A usual amount is recorded:
  request: {item: Keyboard, amount: 120}
  answers:
    run: {}
    look_up: {body: {item: Keyboard, amount: 120}}
  decision: approve
  expect:
    result: approve
    reviewers: [["@starter-approvers"]]
    sent:
      run:
        with: {action: {item: Keyboard, amount: 120}, operation_id: OPERATION_ID}
    outcome: done
    effect: verified

Too large an amount can't be approved:
  request: {item: Server, amount: 9000}
  expect: {result: decline, can_approve: false}
