"""Slack's listeners. Each commits what it was asked before Slack is acknowledged."""
