"""Works off the outbox: renders each message from the latest state, and gets it into Slack once."""
