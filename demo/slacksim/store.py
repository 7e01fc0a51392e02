"""JSON records in SQLite, written one at a time so that a kill loses nothing."""

import json
import sqlite3
from pathlib import Path

from demo.slacksim.common import Json


class Store:
    def __init__(self, path: Path | None) -> None:
        self.revision = 0
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path or ":memory:", isolation_level=None)
        self._db.executescript(
            "pragma journal_mode = wal; pragma synchronous = normal;"
            "create table if not exists records (kind text, key text, body text, primary key (kind, key))"
        )

    def touch(self) -> None:
        """Tell open web pages that something changed."""
        self.revision += 1

    def load(self, kind: str) -> dict[str, Json]:
        """Every record of a kind, in the order of creation."""
        rows = self._db.execute("select key, body from records where kind = ? order by rowid", (kind,))
        return {key: json.loads(body) for key, body in rows}

    def get(self, kind: str, key: str) -> Json | None:
        row = self._db.execute("select body from records where kind = ? and key = ?", (kind, key)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, kind: str, key: str, body: Json) -> None:
        self._db.execute(
            "insert into records values (?, ?, ?) on conflict (kind, key) do update set body = excluded.body",
            (kind, key, json.dumps(body)),
        )
        self.touch()

    def delete(self, kind: str, key: str) -> None:
        self._db.execute("delete from records where kind = ? and key = ?", (kind, key))
        self.touch()

    def close(self) -> None:
        self._db.close()
