# `signoff playbook test` runs these with no database.
A role is granted to the requester's own login:
  request: &request {role: orders_read, reason: Checking a report}
  requester: &requester {id: UANA, email: Ana@example.com}
  answers: &answers
    login:
      body: {name: ana@example.com, exists: true, roles: []}
    role:
      body: {exists: true, grantable: true, powers: [none]}
    run: {}
    look_up:
      body: {name: ana@example.com, exists: true, roles: [orders_read]}
  decision: approve
  expect:
    result: approve
    reviewers: [["@database-owners"]]
    sent:
      login:
        with: {name: ana@example.com}
      run:
        with:
          action: {login: ana@example.com, role: orders_read, powers: [none]}
          operation_id: OPERATION_ID
    outcome: done
    effect: verified

Nobody asks for someone else:
  request: {<<: *request, person: URAJ}
  requester: *requester
  answers: *answers
  expect: {rules: {For: decline}, can_approve: false}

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
      body: {exists: true, grantable: true, powers: [createdb, createrole]}
  expect: {rules: {Special powers: decline}, can_approve: false}

A database that is down is tried again:
  request: *request
  requester: *requester
  answers:
    <<: *answers
    run: [{raises: TryAgain}, {}]
  decision: approve
  expect: {outcome: done, effect: verified}

A refusal fails the case:
  request: *request
  requester: *requester
  answers:
    <<: *answers
    run: {raises: Refused}
  decision: approve
  expect: {outcome: failed, effect: refused}
