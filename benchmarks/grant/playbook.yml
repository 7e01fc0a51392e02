# The least that a grant can be: no evidence, one rule, and a look-up that shows the access itself.
format: 1
title: Timed access
prefix: GRANT

form:
  group: {type: text}
  duration: {type: duration, default: 8h}

connections:
  groups: {url_env: GROUPS_URL, token_env: GROUPS_TOKEN}

rules:
  Duration:
    value: ${request.duration}
    refer_above: 28800

review:
  channel: "#grant-reviews"
  auto_approve:
    when: ${request.group != 'admins'}
  stages:
    - reviewers: ["@security"]

action:
  label: Add ${requester.id} to ${request.group}
  with:
    user: ${requester.id}
    group: ${request.group}
  run:
    http: groups
    put: /groups/${action.group}/users/${action.user}
    body: none
  look_up:
    http: groups
    get: /groups/${action.group}/users/${action.user}
  delivered_when: ${found == action}

undo:
  after: ${request.duration}
  label: Remove ${requester.id} from ${request.group}
  run:
    http: groups
    delete: /groups/${action.group}/users/${action.user}
