"""Runs the calls that playbooks describe: Python, HTTP, SQL and MCP."""
