"""The ways in and out: Slack, HTTP, the command line, and the background loops."""
