"""A workflow's side effects: Postgres, Claude, tools and the action."""
