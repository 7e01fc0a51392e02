"""Playbooks: their format, loading, forms, thresholds, rules and plans."""
