"""Postgres: content, the queryable view and the log. Each module has its queries beside it."""
