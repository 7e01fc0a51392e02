"""Strings that the drill puts into all content, and the search for them where no content belongs."""

from google.protobuf.message import Message
from temporalio.api.common.v1 import Payload

STEM = "zqxmark"
PING = "<!channel>"
READABLE = (b"json/plain", b"binary/null")


def marked(kind):
    """Also tries to notify everyone, as hostile text would."""
    return f"{STEM}{kind} {PING}"


def payloads(message):
    if isinstance(message, Payload):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is None:
            continue
        is_map = field.message_type.GetOptions().map_entry
        for item in [value] if isinstance(value, Message) else value.values() if is_map else value:
            if isinstance(item, Message):
                yield from payloads(item)


def leaks_in_history(history):
    for event in history.events:
        where = f"event {event.event_id} of {history.workflow_id}"
        # The bytes hold each payload as it was encoded, and the text of each failure.
        if STEM.encode() in event.SerializeToString():
            yield f"{where} holds a marker"
        for payload in payloads(event):
            if payload.metadata["encoding"] not in READABLE:
                yield f"{where} has a payload whose encoding could hide a marker"


def leaks_in_log(name, text):
    for number, line in enumerate(text.splitlines(), 1):
        if STEM in line:
            yield f"line {number} of {name} holds a marker: {line[:300]}"
