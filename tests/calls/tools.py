"""Functions for test_python.py to call as a playbook's tools."""

import logging
import os
import threading

from signoff import actions


def give(value):
    return value


async def give_later(value):
    return value


def fail(error):
    raise error


async def fail_later(error):
    raise error


def hang():
    threading.Event().wait()


def book(action, operation_id):
    if action.pop("amount") > 100:
        raise ValueError(f"{operation_id} is too much.")


def find(action, operation_id):
    return {"amount": action["amount"]} if operation_id == "booked" else None


def echo(variable):
    secret = os.environ[variable]
    logging.getLogger("a.library").warning("Signing in with %s", secret)
    return {secret: f"I used {secret}"}


async def complain(variable):
    raise RuntimeError({"refused": os.environ[variable]})


def turn_down(action, operation_id):
    raise getattr(actions, action["how"])("The account is frozen.")
