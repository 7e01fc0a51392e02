# `signoff playbook test` runs these with no service.
The requester is added, and that is verified:
  request: &request {group: production, reason: On call this week}
  answers:
    user: &active
      body: &user
        id: 00u1
        status: ACTIVE
        profile: {login: requester@example.com, email: requester@example.com}
    run: {status: 204}
    look_up: &member {body: [{id: 00gEveryone}, {id: 00gReplaceProduction}]}
  decision: approve
  expect:
    result: approve
    reviewers: [["@security"]]
    sent:
      user: {get: /api/v1/users/requester%40example.com}
      run: &add {put: /api/v1/groups/00gReplaceProduction/users/00u1}
      look_up: {get: /api/v1/users/00u1/groups}
    outcome: done
    effect: verified

A lost request is sent again, since another group proves nothing:
  request: *request
  answers:
    user: *active
    run: [{fault: lost}, {status: 204}]
    look_up:                         # One follows the send, and one more comes before the next send.
      - &outside {body: [{id: 00gEveryone}]}
      - *outside
      - *member
  decision: approve
  expect:
    sent: {run: [*add, *add]}
    effect: verified

A group that the token may not change is refused:
  request: *request
  answers:
    user: *active
    run: {status: 403, body: {errorCode: E0000006}}
  decision: approve
  expect: {effect: refused}

Someone whom Okta doesn't know can't be added:
  request: *request
  answers:
    user: {status: 404, body: {errorCode: E0000007}}
  expect: {can_approve: false}

A deprovisioned user can't be added:
  request: *request
  answers:
    user: {body: {<<: *user, status: DEPROVISIONED}}
  expect: {rules: {Okta status: decline}, can_approve: false}

A login with another email is pointed out:
  request: *request
  answers:
    user: {body: {<<: *user, profile: {login: requester@example.com, email: other@example.com}}}
  expect: {rules: {Okta email: refer}, can_approve: true}

Nobody can ask for someone else:
  request: {<<: *request, person: UOTHER}
  answers:
    user: *active
  expect: {rules: {For the requester: decline}, can_approve: false}
