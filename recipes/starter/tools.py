"""The action, which writes one file for each approval. Replace it with yours, or with an HTTP call."""

import json
from pathlib import Path

APPROVED = Path(__file__).with_name("approved")


def record(action: dict[str, object], operation_id: str) -> None:
    APPROVED.mkdir(exist_ok=True)
    (APPROVED / f"{operation_id}.json").write_text(json.dumps(action))


def find(action: dict[str, object], operation_id: str) -> object:
    """What was recorded, or None."""
    path = APPROVED / f"{operation_id}.json"
    return json.loads(path.read_text()) if path.exists() else None
