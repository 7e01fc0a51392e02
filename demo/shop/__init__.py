"""A sample shop for a playbook of your own: a table of invented orders, and an API that pays refunds."""
