service: {run: service.py, url_env: LEDGER_URL, token_env: LEDGER_TOKEN}

# Invented applicants. The channel opens at the last card, so one reviewer can approve that.
seeds:
  - key: demo-clean
    requester: UREQUESTER
    input: {applicant_id: clean, amount: 25000, purpose: debt_consolidation}
  - key: demo-decline
    requester: UREQUESTER
    input: {applicant_id: decline, amount: 25000, purpose: debt_consolidation}
  - key: demo-two-stages
    requester: UREQUESTER
    input: {applicant_id: clean, amount: 60000, purpose: home_improvement}
  - key: demo-borderline
    requester: UREQUESTER
    input: {applicant_id: borderline, amount: 25000, purpose: debt_consolidation}
