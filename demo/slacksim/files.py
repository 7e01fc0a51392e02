"""Shared files. Their content stays in the store until someone downloads it."""

import base64
import mimetypes
import time
from pathlib import PurePosixPath
from urllib.parse import quote

from demo.slacksim.common import Json, new_id
from demo.slacksim.store import Store


class Files:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.records = store.load("file")

    def reserve(self, user: str, name: str, size: int) -> Json:
        file_id = new_id("F")
        record = {"id": file_id, "user": user, "name": name, "title": name, "size": size, "channels": []}
        self.save(record | {"created": int(time.time()), "completed": False})
        return self.records[file_id]

    def save(self, record: Json) -> None:
        self.records[record["id"]] = record
        self._store.put("file", record["id"], record)

    def write(self, file_id: str, content: bytes) -> None:
        self._store.put("content", file_id, {"base64": base64.b64encode(content).decode()})

    def read(self, file_id: str) -> bytes | None:
        stored = self._store.get("content", file_id)
        return base64.b64decode(stored["base64"]) if stored else None

    def wire(self, file_id: str, base_url: str) -> Json:
        record = self.records[file_id]
        name = record["name"]
        url = f"{base_url}/files/{file_id}/{quote(name, safe='')}"
        return {key: value for key, value in record.items() if key != "completed"} | {
            "mimetype": mimetypes.guess_type(name)[0] or "application/octet-stream",
            "filetype": PurePosixPath(name).suffix.removeprefix(".").lower(),
            "mode": "hosted",
            "file_access": "visible",
            "url_private": url,
            "url_private_download": f"{url}?download=1",
        }
