"""Runs the examples in a playbook's folder through the real rules, with canned answers and no service."""
