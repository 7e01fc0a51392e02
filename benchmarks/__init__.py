"""Measures Signoff from outside, beside the usual design of such a bot."""
