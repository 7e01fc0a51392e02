"""The errors that services raise. Each way in turns these into its own kind of answer."""

from psycopg import OperationalError as Unavailable

from signoff.playbook.errors import InputError
from signoff.store.cases import NoSuchCase
from signoff.store.database import UncertainCommit

__all__ = [
    "Forbidden",
    "InputError",
    "KeyConflict",
    "NoSuchCase",
    "OwnCase",
    "Unavailable",
    "UncertainCommit",
]


class Forbidden(Exception):
    pass


class OwnCase(Forbidden):
    """In their own case, even an admin is only its requester."""


class KeyConflict(Exception):
    """A key was used again for something else."""
