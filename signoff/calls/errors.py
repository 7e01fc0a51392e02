"""How a call fails."""


class CallError(Exception):
    """A failed call. Trying again can help unless it is permanent."""

    def __init__(self, message: str, permanent: bool = True) -> None:
        super().__init__(message)
        self.permanent = permanent


class NotSent(CallError):
    """The call could not be made, so it certainly had no effect."""


class NotFound(CallError):
    """The other side answered that it has no such thing."""
