class DemoError(Exception):
    """A problem that the user can fix. The message says what it is."""
