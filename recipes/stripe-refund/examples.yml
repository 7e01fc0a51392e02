# `signoff playbook test` runs these with no service.
A refund is sent in cents, and verified:
  request: &request {charge: ch_1, amount: 19.99}
  answers:
    charge: &paid
      body: &charge
        id: ch_1
        amount: 5000
        amount_refunded: 0
        currency: usd
        status: succeeded
        captured: true
        disputed: false
    run: {body: {id: re_1}}
    look_up: &succeeded
      body:
        data: [{id: re_1, status: succeeded, metadata: {signoff: OPERATION_ID}}]
        has_more: false
  decision: approve
  expect:
    result: approve
    reviewers: [["@finance"]]
    sent:
      charge: {get: /v1/charges/ch_1}
      run: &refund
        post: /v1/refunds
        headers: {Idempotency-Key: OPERATION_ID}
        form: {charge: ch_1, amount: 1999, metadata: {signoff: OPERATION_ID}}
    outcome: done
    effect: verified

After a lost reply, the refund is found on the second page and not sent again:
  request: *request
  answers:
    charge: *paid
    run: {fault: lost}
    look_up:
      - body: {data: [{id: re_2, status: succeeded, metadata: {}}], has_more: true}
      - *succeeded
  decision: approve
  expect:
    sent:
      run: [*refund]
      look_up:
        - {get: /v1/refunds, with: {charge: ch_1, limit: 100}}
        - {get: /v1/refunds, with: {charge: ch_1, limit: 100, starting_after: re_2}}
    effect: verified

A pending refund that fails is a failure:
  request: *request
  answers:
    charge: *paid
    run: {body: {id: re_1}}
    look_up:
      - body: {data: [{id: re_1, status: pending, metadata: {signoff: OPERATION_ID}}], has_more: false}
      - body: {data: [{id: re_1, status: failed, metadata: {signoff: OPERATION_ID}}], has_more: false}
  decision: approve
  expect: {effect: failed}

A cent more than is left can't be approved:
  request: *request
  answers:
    charge: {body: {<<: *charge, amount_refunded: 3002}}
  expect: {rules: {Refundable: decline}, can_approve: false}

A disputed charge can't be refunded:
  request: *request
  answers:
    charge: {body: {<<: *charge, disputed: true}}
  expect: {rules: {Disputed: decline}, can_approve: false}

A charge in another currency can't be refunded:
  request: *request
  answers:
    charge: {body: {<<: *charge, currency: jpy}}
  expect: {rules: {Currency: decline}, can_approve: false}

A charge that Stripe doesn't know can't be refunded:
  request: *request
  answers:
    charge: {status: 404, body: {error: {code: resource_missing}}}
  expect: {can_approve: false}
