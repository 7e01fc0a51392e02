"""Replay-sensitive code. A change here must replay the histories of cases that are still open."""
