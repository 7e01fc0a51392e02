service: {run: service.py, url_env: PAYROLL_URL, token_env: PAYROLL_TOKEN}

# Invented claims. Policy approves the first. Reviewer 1 is the requester's manager, and decides the second
# alone. The third then waits for finance (the senior reviewer) and legal (the admin) at the same time.
seeds:
  - key: demo-automatic
    requester: UREQUESTER
    input: {purpose: Coffee with a candidate, amount: 12, category: meals, receipt: R-1001}
  - key: demo-manager
    requester: UREQUESTER
    input: {purpose: Train to the data conference, amount: 180, category: travel, receipt: R-1002}
  - key: demo-two-groups
    requester: UREQUESTER
    input: {purpose: A year of a charting tool, amount: 1400, category: software, receipt: R-1003}
