"""The HTTP API, for programs. It can file and update a case, and can never decide one."""
