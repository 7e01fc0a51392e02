# Adds the requester to an Okta group. README.md says how to connect it.
format: 1
title: Okta group
prefix: GROUP
model: none
summary: ${request.group} for ${requester.email}

form:
  group: {type: choice, options: [analytics, production]}   # Their ids are under action.with.
  reason: {type: long_text, hint: What do you need it for?}
  person: {type: person, label: For, required: false, hint: Leave this empty. You can only ask for yourself.}

beneficiary: person                  # Left empty, it is the requester,
key: [person, group]                 # so two people who ask for one group are two cases.

connections:
  okta: {url_env: OKTA_URL, token_env: OKTA_TOKEN, auth: {scheme: SSWS}}

evidence:
  user:                              # This matches the login. README.md has a search by email.
    http: okta
    get: /api/v1/users/${requester.email}
    select:
      id: ${result.id}
      login: ${result.profile.login}
      email: ${result.profile.email}
      status: ${result.status}
    max_age: 15m                     # A later approval reads the status again.

rules:
  For the requester:
    value: ${request.person == requester.id}
    decline_unless_in: [true]
  Okta status:
    value: ${user.status}
    decline_unless_in: [ACTIVE]
  Okta email:                        # Another email may mean that the login is someone else's.
    value: ${user.email}
    refer_unless_in: ["${requester.email}"]

review:
  channel: "#access-reviews"
  stages:
    - reviewers: ["@security"]

action:
  label: Add ${user.login} to ${request.group}
  with:
    user: ${user.id}
    group: >-
      ${{
        'analytics': '00gReplaceAnalytics',
        'production': '00gReplaceProduction'
      }[request.group]}
  run:
    http: okta
    put: /api/v1/groups/${action.group}/users/${action.user}
    body: none
    idempotent: true                 # Adding a member twice does no harm.
  look_up:
    http: okta
    get: /api/v1/users/${action.user}/groups
    pages: {next: link}
    select: ${result.filter(g, g.id == action.group)}
