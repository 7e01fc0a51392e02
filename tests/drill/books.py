"""What the destination knows: its record of all that it got and did, and the tables that SQL calls read."""

import json
import sqlite3
import time
from collections import defaultdict
from contextlib import asynccontextmanager, closing

import psycopg

from demo import services
from tests.drill.markers import marked

OPENING_BALANCE = 5000
# A transfer from such an account also gives access to it.
ROLE = "role-"


class Books:
    def __init__(self, record, ledger, ledger_url):
        self._record, self._ledger, self.ledger_url = record, ledger, ledger_url
        self.balances = defaultdict(lambda: OPENING_BALANCE)
        self.transfers = {}
        self.latest_transfer = {}
        self.hidden = set()
        self.access = set()

    def record(self):
        """`what` is sent, answered, effect, undo, removed, or a look-up's: found, not_found or unreadable."""
        rows = self._record.execute("select * from record order by rowid")
        return [dict(row) | {"body": json.loads(row["body"])} for row in rows]

    def write(self, what, operation, body=None, approvers=None):
        row = [time.time(), what, operation, json.dumps(body), approvers]
        self._record.execute("insert into record values (?, ?, ?, ?, ?)", row)

    def took_effect(self, operation):
        return self.transfers.get(operation, {}).get("status") == "paid"

    def deposit(self, account, amount):
        self.balances[account] += amount
        self._ledger.execute(
            "insert into accounts values (%s, %s, %s) "
            "on conflict (id) do update set balance = excluded.balance",
            [account, self.balances[account], marked("evidence")],
        )

    def remove(self, operation, account):
        if account in self.access:
            self.access.remove(account)
            self.write("removed", operation)

    def enter(self, operation, body, status):
        """`status` is pending, paid or failed."""
        transfer = body | {"operation": operation, "status": status}
        self.transfers[operation] = self.latest_transfer[body["account"]] = transfer
        if status == "paid":
            self.write("effect", operation, body)
            if body["account"].startswith(ROLE):
                self.access.add(body["account"])
            self.deposit(body["account"], -body["amount"])
            if operation not in self.hidden:
                self._ledger.execute("insert into paid values (%s) on conflict do nothing", [operation])


@asynccontextmanager
async def opened(folder):
    """The ledger has a Postgres of its own, so that it stays up when Signoff's crashes."""
    folder.mkdir()
    async with services.postgres(folder, durable=False) as server:
        with (
            psycopg.connect(server.url, autocommit=True) as ledger,
            closing(sqlite3.connect(folder / "record.db", isolation_level=None)) as record,
        ):
            ledger.execute(
                "create table accounts (id text primary key, balance numeric, remark text);"
                "create table paid (operation text primary key)"
            )
            record.row_factory = sqlite3.Row
            record.executescript(
                "pragma journal_mode = wal; pragma synchronous = normal;"
                "create table record (at real, what text, operation text, body text, approvers text)"
            )
            yield Books(record, ledger, server.url)
