"""Checks an installation from the outside, and says how to mend what fails."""
