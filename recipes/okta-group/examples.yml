# `signoff playbook test` runs these with no service.
Whoever is on call is added at once, and removed when the time is up:
  request: &request {group: production, duration: 2h, reason: An incident}
  answers: &answers
    user:
      body: &user
        id: 00u1
        status: ACTIVE
        profile: {login: requester@example.com, email: requester@example.com}
    on_call:
      body:
        more: false
        oncalls:
          - &shift
            escalation_policy: {id: PREPLACE, summary: Production}
            escalation_level: 1
            user: {email: Requester@example.com}
    run: {status: 204}
    look_up:                         # Before the grant, after it, and after the undo.
      - &outside {body: [{id: 00gEveryone}]}
      - &member {body: [{id: 00gEveryone}, {id: 00gReplaceProduction}]}
      - *outside
    undo: {status: 204}
  expect:
    automatic: true
    lasts: 2h
    sent:
      user: {get: /api/v1/users/requester%40example.com}
      run: &add {put: /api/v1/groups/00gReplaceProduction/users/00u1}
      undo: &remove {delete: /api/v1/groups/00gReplaceProduction/users/00u1}
    effect: verified
    grant: ended

Anyone else is decided by security, and has an hour unless they say otherwise:
  request: {group: production, reason: A migration}
  answers:
    <<: *answers
    on_call:
      body:
        more: false
        oncalls:
          - {<<: *shift, user: {email: other@example.com}}
          - {<<: *shift, escalation_level: 2}
          - {<<: *shift, escalation_policy: {id: POTHER, summary: Office}}
  decision: approve
  expect: {automatic: false, reviewers: [["@security"]], lasts: 1h, grant: ended}

While PagerDuty is down, people decide:
  request: *request
  answers: {<<: *answers, on_call: {status: 503}}
  expect: {automatic: false, can_approve: true}

Someone who was a member before stays one:
  request: *request
  answers: {<<: *answers, look_up: *member}
  expect: {sent: {undo: []}, grant: kept}

A lost request is sent again, since another group proves nothing:
  request: *request
  answers:
    <<: *answers
    run: [{fault: lost}, {status: 204}]
    look_up: [*outside, *outside, *outside, *member, *outside]
  expect: {sent: {run: [*add, *add]}, effect: verified}

A removal that fails is sent again:
  request: *request
  answers:
    <<: *answers
    undo: [{status: 503}, {status: 204}]
    look_up: [*outside, *member, *member, *member, *outside]
  expect: {sent: {undo: [*remove, *remove]}, grant: ended}

A group that the token may not change is refused:
  request: *request
  answers: {<<: *answers, run: {status: 403, body: {errorCode: E0000006}}}
  expect: {effect: refused, sent: {undo: []}}

Someone whom Okta doesn't know can't be added:
  request: *request
  answers: {<<: *answers, user: {status: 404, body: {errorCode: E0000007}}}
  expect: {automatic: false, can_approve: false}

A deprovisioned user can't be added:
  request: *request
  answers: {<<: *answers, user: {body: {<<: *user, status: DEPROVISIONED}}}
  expect: {rules: {Okta status: decline}, automatic: false, can_approve: false}

A login with another email goes to people, also when on call:
  request: *request
  answers:
    <<: *answers
    user: {body: {<<: *user, profile: {login: requester@example.com, email: other@example.com}}}
  expect: {rules: {Okta email: refer}, automatic: false, can_approve: true}
