"""Works off the outbox: draws each message from the latest state, and gets it into Slack once."""
