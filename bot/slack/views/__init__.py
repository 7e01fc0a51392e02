"""All Block Kit. Pure functions from records to blocks."""
