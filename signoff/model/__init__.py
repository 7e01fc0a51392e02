"""The client for Claude, the prompts, and how its replies are read."""
