"""A seeded run of real processes under faults, and a check of the promises. See docs/drills.md."""
