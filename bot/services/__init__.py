"""What can be asked of Signoff, whichever way the request comes in."""
