service: {run: service.py, url_env: GROUPS_URL, token_env: GROUPS_TOKEN}
