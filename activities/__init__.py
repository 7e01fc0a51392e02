"""The steps that a case's workflow runs as Temporal activities, and the worker."""
