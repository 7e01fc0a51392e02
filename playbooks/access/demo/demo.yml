service:
  run: service.py
  url_env: DIRECTORY_URL
  token_env: DIRECTORY_TOKEN
  database_env: DIRECTORY_DATABASE_URL

# Invented requests. The requester's manager is Reviewer 1, and the senior reviewer owns the warehouse.
seeds:
  - key: demo-warehouse-admin
    requester: UREQUESTER
    input: {system: warehouse, role: admin, reason: I take over the nightly loads next week.}
  - key: demo-ten-minutes
    requester: UREQUESTER
    input: {system: wiki, role: editor, reason: I need to correct the on-call page., duration: 10m}
