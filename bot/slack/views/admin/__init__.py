"""What admins and auditors see."""
