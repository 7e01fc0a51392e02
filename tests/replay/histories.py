"""The recorded histories: one folder for each version of the workflow code."""

import gzip
import hashlib
import json
import socket
from pathlib import Path

from temporalio.client import WorkflowHistory

from tests.world import ROOT

FOLDER = Path(__file__).parent / "histories"
# They name the machine that made the recording, and replay doesn't read them.
LEFT_OUT = ("identity", "stackTrace")


def save(name, history):
    source = b"".join(path.read_bytes() for path in sorted((ROOT / "workflows").glob("*.py")))
    folder = FOLDER / hashlib.sha256(source).hexdigest()[:8]
    folder.mkdir(parents=True, exist_ok=True)
    events = json.loads(history.to_json(), object_hook=_anonymous)
    (folder / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(events).encode(), mtime=0))


def load(path):
    return WorkflowHistory.from_json(path.name, gzip.decompress(path.read_bytes()).decode())


def _anonymous(fields):
    if fields.get("kind") == "TASK_QUEUE_KIND_STICKY":
        fields["name"] = fields["name"].replace(socket.gethostname(), "host")
    return {name: value for name, value in fields.items() if name not in LEFT_OUT}
