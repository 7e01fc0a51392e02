"""The review rules. Pure: they change a `CaseFile` in memory, and the store writes it back."""
