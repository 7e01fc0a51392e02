"""What admins and auditors can do. Slack and the CLI call these, and each checks who is asking."""
