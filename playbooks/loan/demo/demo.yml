service: {run: service.py, url_env: LEDGER_URL, token_env: LEDGER_TOKEN}

# Invented applicants.
seeds:
  - key: demo-clean
    requester: UREQUESTER
    input: {applicant_id: clean, amount: 25000, purpose: debt_consolidation}
  - key: demo-borderline
    requester: UREQUESTER
    input: {applicant_id: borderline, amount: 25000, purpose: debt_consolidation}
  - key: demo-decline
    requester: UREQUESTER
    input: {applicant_id: decline, amount: 25000, purpose: debt_consolidation}
  - key: demo-self-employed
    requester: UREQUESTER
    input: {applicant_id: self-employed, amount: 60000, purpose: debt_consolidation}
