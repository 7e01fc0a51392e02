# `signoff playbook test` runs these with no database.
A role is granted to the requester's own login, and revoked when the time is up:
  request: &request {role: orders_read, duration: 2h, reason: Checking a report}
  requester: &requester {id: UANA, email: Ana@example.com}
  answers: &answers
    login:
      body: {name: ana@example.com, exists: true, roles: []}
    role:
      body: {exists: true, grantable: true, revocable: true, powers: [none]}
    run: {}
    look_up:                         # Before the grant, after it, and after the undo.
      - &without {body: {member: false, sessions_to_end: false}}
      - &granted {body: {member: true, sessions_to_end: true}}
      - *without
    undo: {}
  decision: approve
  expect:
    result: approve
    automatic: false
    lasts: 2h
    reviewers: [["@database-owners"]]
    sent:
      login:
        with: {name: ana@example.com}
      run: &call
        with:
          action: {login: ana@example.com, role: orders_read, powers: [none]}
          operation_id: OPERATION_ID
      undo: *call
    effect: verified
    grant: ended

It has not ended while a session may still hold the role:
  request: *request
  requester: *requester
  answers:
    <<: *answers
    undo: [{fault: lost}, {}]
    look_up:
      - *without
      - *granted
      - &revoked {body: {member: false, sessions_to_end: true}}
      - *revoked
      - *without
  decision: approve
  expect: {sent: {undo: [*call, *call]}, grant: ended}

A role that they had before is not revoked:
  request: *request
  requester: *requester
  answers:
    <<: *answers
    login:
      body: {name: ana@example.com, exists: true, roles: [orders_read]}
    look_up:
      body: {member: true, sessions_to_end: false}
  decision: approve
  expect: {result: approve, sent: {undo: []}, grant: kept}

What could not be taken back can't be approved:
  request: *request
  requester: *requester
  answers:
    <<: *answers
    role:
      body: {exists: true, grantable: true, revocable: false, powers: [none]}
  expect: {rules: {Role: decline}, can_approve: false}

Without a login there is nothing to approve:
  request: *request
  requester: *requester
  answers:
    <<: *answers
    login:
      body: {name: ana@example.com, exists: false, roles: []}
  expect: {rules: {Login: decline}, can_approve: false}

A role that can create roles can't be approved:
  request: *request
  requester: *requester
  answers:
    <<: *answers
    role:
      body: {exists: true, grantable: true, revocable: true, powers: [createdb, createrole]}
  expect: {rules: {Special powers: decline}, can_approve: false}

A database that is down is tried again:
  request: *request
  requester: *requester
  answers:
    <<: *answers
    run: [{raises: TryAgain}, {}]
    look_up: [*without, *without, *granted, *without]
  decision: approve
  expect: {effect: verified, grant: ended}

A refusal fails the case:
  request: *request
  requester: *requester
  answers:
    <<: *answers
    run: {raises: Refused}
  decision: approve
  expect: {outcome: failed, effect: refused}
