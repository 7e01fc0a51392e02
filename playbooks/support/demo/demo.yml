service: {run: service.py, url_env: HELPDESK_URL, token_env: HELPDESK_TOKEN}

# An invented ticket. The helpdesk tells Signoff about it.
seeds:
  - key: demo-vpn
    post: /tenants/acme/tickets
    body:
      subject: The VPN is down
      body: Since this morning the VPN client hangs on "Connecting" and then times out. I am working from home.
      requester: UREQUESTER
