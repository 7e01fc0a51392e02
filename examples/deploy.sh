#!/usr/bin/env bash
# Runs COMMAND SERVICE VERSION once a person approves it. Needs curl and jq.
#
#   examples/deploy.sh KEY SERVICE VERSION COMMAND...
#
# KEY names this deploy, such as the CI run's id. Anything but an approval exits with an error.
set -euo pipefail
key=${1:?KEY} service=${2:?SERVICE} version=${3:?VERSION}
: "${4:?COMMAND}" "${SIGNOFF_API_URL:?}" "${SIGNOFF_API_TOKEN:?}" "${SIGNOFF_REQUESTER:?}"
shift 3

api() {  # The token goes through a pipe, to stay out of the list of processes.
  local answer
  answer=$(curl --silent --show-error --fail-with-body --max-time 75 --header 'Content-Type: application/json' \
    --header @<(echo "Authorization: Bearer $SIGNOFF_API_TOKEN") "$SIGNOFF_API_URL/v1/cases$1" "${@:2}") ||
    { echo "$answer" >&2; return 1; }
  echo "$answer"
}

request=$(jq -n --arg key "$key" --arg service "$service" --arg version "$version" '{
  playbook: "agent", key: $key, requester: env.SIGNOFF_REQUESTER,
  input: {title: "Deploy \($service) \($version)"}, action: {service: $service, version: $version}
}')
filed=$(api "" --data "$request")
id=$(jq -er .id <<<"$filed")
uuid=$(jq -er .uuid <<<"$filed")
echo "Waiting for $id" >&2

outcome=pending
while [[ $outcome == pending || $outcome == question ]]; do
  told=$(api "/$uuid/outcome?wait=60&known=question")
  outcome=$(jq -er .outcome <<<"$told")
done
[[ $outcome == approved ]] || { echo "Not deployed: $id is $outcome" >&2; exit 1; }

# What came back approved, which may not be what was first asked for.
service=$(jq -er .release.arguments.service <<<"$told")
version=$(jq -er .release.arguments.version <<<"$told")
status=0
"$@" "$service" "$version" || status=$?

report=$(jq --argjson status "$status" '{operation_id: .release.operation_id, succeeded: ($status == 0)}' <<<"$told")
api "/$uuid/effect" --data "$report" >/dev/null
exit "$status"
