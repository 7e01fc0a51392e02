"""Opens each playbook's sample cases. Their keys are fixed, so a second start adds nothing."""

import asyncio
from collections import Counter
from pathlib import Path
from typing import Any

import aiohttp

from demo.destinations import Destination
from demo.errors import DemoError
from demo.playbooks import CaseSeed, read_demo
from demo.slacksim import Simulator
from demo.workspace import read_review


async def seed(folder: Path, api_url: str, api_token: str, service: Destination | None) -> None:
    for each in read_demo(folder).seeds:
        what = f"The seed {each.key} in {folder / 'demo/demo.yml'}"
        if isinstance(each, CaseSeed):
            body = {"playbook": folder.name, **each.model_dump(mode="json")}
            await _post(what, f"{api_url}/v1/cases", api_token, each.key, body)
        elif service:
            body = each.model_dump(mode="json")["body"]
            await _post(what, service.url + each.post, service.token, each.key, body)


async def wait_for_cards(sim: Simulator, folders: list[Path]) -> None:
    missing = wanted = Counter(
        read_review(folder).channel_id
        for folder in folders
        for each in read_demo(folder).seeds
        if isinstance(each, CaseSeed) or each.opens_case
    )
    while missing:
        await asyncio.sleep(0.1)
        messages = await sim.control.messages(user="UADMIN")
        missing = wanted - Counter(message["channel"] for message in messages if message.get("blocks"))


async def _post(what: str, url: str, token: str, key: str, body: dict[str, Any]) -> None:
    headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": key}
    try:
        async with aiohttp.request("POST", url, json=body, headers=headers) as response:
            if not response.ok:
                raise DemoError(f"{what} was refused with HTTP {response.status}: {await response.text()}")
    except aiohttp.ClientError as error:
        raise DemoError(f"{what} could not be sent: {error}") from None
