"""The playbooks' Python. It is copied into their folders, and so imports nothing of the drill."""

import json
import os
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def account(id):
    return _call(f"/accounts/{id}")


def transfer(action, operation_id):
    return _call("/transfers", json.dumps(action).encode(), {"Signoff-Operation-Id": operation_id})


def is_paid(action, operation_id):
    return bool(_call(f"/list?operation={operation_id}"))


def _call(path, body=None, headers=()):
    try:
        with urlopen(Request(os.environ["BANK_URL"] + path, body, dict(headers)), timeout=3) as response:
            return json.load(response)
    except HTTPError as error:
        raise RuntimeError(error.read().decode()) from None
