"""The ways in which a case is filed. Each gives the case numbers that it was answered with."""

import asyncio
import re

from tests.drill.slack import CASE_NUMBER

FILED = re.compile(rf"(?:Your request is|already on file as) \*({CASE_NUMBER.pattern})")


async def with_a_key(story):
    return await _post(story, story.request, key=f"key-{story.index}")


async def without_a_key(story):
    numbers = await _post(story, story.request)
    if others := await _post(story, story.request | {"amount": story.amount + 55}):
        story.complaints.append(f"promise 7: another amount was answered with {others}")
    return numbers


async def with_the_form(story):
    """For a request that was approved before, the form names that case, and is submitted again."""
    values = {name.capitalize(): value for name, value in story.request.items()}
    while True:
        async with story.hands.dialog(story.requester, f"new {story.playbook}") as dialog:
            await dialog.submit(values)
            warned = story.earlier and dialog.can_submit and story.earlier.number in dialog.text
            if warned:
                await dialog.submit({})
        if filed := FILED.search(dialog.text):
            if story.earlier and not warned and "Your request is" in dialog.text:
                story.complaints.append(f"again: it was filed with no word of {story.earlier.number}")
            return [filed[1]]


async def _post(story, request, **more):
    body = {"playbook": story.playbook, "requester": story.requester, "input": request, **more}
    copies = story.rng.choice([1, 1, 1, 2])
    answers = await asyncio.gather(*(story.hands.post("/v1/cases", body, story.rng) for _ in range(copies)))
    return [answer["id"] for answer in answers if "id" in answer]
