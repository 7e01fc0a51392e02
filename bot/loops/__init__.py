"""Background work of the bot. None of it needs a worker."""
