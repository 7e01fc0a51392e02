"""Fills `request_key` and `beneficiary`, which only the case's playbook can tell."""

from pathlib import Path

from signoff.playbook import forms, load
from signoff.store.database import Connection, to_json

READ = """
select c.id, c.key, c.keyed_by_caller, c.erased_at, c.request, c.playbook_hash, s.installed_hash
from cases c join playbook_states s using (playbook)
"""
WRITE = """
update cases set request_key = new.request_key, beneficiary = new.beneficiary
from json_populate_recordset(null::cases, %s) new where cases.id = new.id
"""


async def run(connection: Connection) -> None:
    stored = await connection.execute("select hash, name, source from playbooks")
    specs = {one["hash"]: load.parse(one["name"], one["source"], "", Path()).spec async for one in stored}
    async with connection.cursor("cases") as cases:
        await cases.execute(READ)
        while batch := await cases.fetchmany(1000):
            filled = []
            for case in batch:
                spec, in_force = specs[case["playbook_hash"]], specs[case["installed_hash"]]
                # Of an erased request, only a key that its fields gave is left.
                left = None if case["keyed_by_caller"] else case["key"]
                filled.append(
                    {
                        "id": case["id"],
                        "request_key": left
                        if case["erased_at"]
                        else forms.case_key(in_force, case["request"]),
                        "beneficiary": forms.beneficiary(spec, case["request"]),
                    }
                )
            await connection.execute(WRITE, [to_json(filled)])
