# Grants a Postgres role to the requester's own login. README.md says how to connect it.
format: 1
title: Postgres role
prefix: ROLE
model: none

form:
  role: {type: choice, options: [orders_read, orders_write]}
  reason: {type: long_text}
  # It is in the key so that two people who ask for one role get a case each.
  person: {type: person, label: For, required: false, hint: Leave it empty. You can ask only for yourself.}

beneficiary: person
key: [role, person]
summary: ${request.role} for ${requester.email}

secrets: [ROLES_DATABASE_URL]

evidence:
  login:
    python: tools.describe_login
    with:
      # The whole address, since the part before the @ could be a guest's, or "postgres".
      name: ${requester.email.lowerAscii()}
    timeout: 20s
  role:
    python: tools.describe_role
    with:
      name: ${request.role}
    timeout: 20s

rules:
  For:
    value: "${request.person == requester.id ? 'the requester' : 'someone else'}"
    decline_unless_in: [the requester]
  Login:
    value: "${login.exists ? 'exists' : 'missing'}"
    decline_unless_in: [exists]
  Role:
    value: "${!role.grantable ? 'not grantable' : request.role in login.roles ? 'already held' : 'grantable'}"
    decline_unless_in: [grantable]
  Special powers:
    value: ${role.powers}
    refer_unless_in: [none]
    decline_if_in: [superuser, createrole, pg_execute_server_program, pg_read_server_files, pg_write_server_files]

review:
  channel: "#database-access"
  stages:
    - reviewers: ["@database-owners"]
  expire_after: 3d

action:
  label: Grant ${request.role} to ${login.name}
  with:
    login: ${login.name}
    role: ${request.role}
    powers: ${role.powers}           # If they have changed by the time of the grant, there is a new round.
  run:
    python: tools.grant
    idempotent: true                 # A repeated GRANT changes nothing.
    timeout: 20s
  look_up:
    python: tools.describe_login
    with:
      name: ${action.login}
    timeout: 20s
  delivered_when: ${action.role in found.roles}
