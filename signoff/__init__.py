"""What the bot and the worker both stand on."""
