"""Runs the calls that playbooks describe: Python, HTTP and SQL."""
