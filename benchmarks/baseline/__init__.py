"""The usual design: an activity for each database write, and a model call before each tool."""
