"""What happens to a case when its first card appears."""

import asyncio

from tests.drill.markers import marked
from tests.drill.playbooks import LARGE, quorums
from tests.drill.roster import ADMIN, DEPUTIES, HEARD_SECONDS, OUTSIDERS


async def one_click(story, card):
    await story.approve(card)


async def double_click(story, card):
    person = story.reviewer(card)
    await asyncio.gather(story.click(person, card), story.click(person, card))


async def redelivered_click(story, card):
    await story.click(story.reviewer(card), card, deliveries=3)


async def approvals_race(story, card):
    await asyncio.gather(*(story.click(person, card) for person in story.reviewers(card, 3)))


async def denial_races_approval(story, card):
    denier, approver = story.reviewers(card, 2)
    clicks = []

    async def start_clicking():
        clicks.append(asyncio.create_task(story.click(approver, card)))

    await story.fill(denier, card, "Deny", marked("reason"), start_clicking)
    await asyncio.gather(*clicks)


async def withdrawal_races_approval(story, card):
    await asyncio.gather(story.approve(card), story.withdraw(card))


async def facts_race_approval(story, card):
    await asyncio.gather(story.approve(card), story.add_facts())


async def old_card(story, card):
    await story.add_facts()
    await story.approve(card)
    await story.wait_for(lambda: story.open_card(after_round=card.round))
    await story.approve(card)


async def old_form(story, card):
    await story.fill(story.reviewer(card), card, "Deny", marked("reason"), story.add_facts)


async def question(story, card):
    await story.fill(story.reviewer(card), card, "Request info", marked("question"))


async def edit(story, card):
    await story.fill(story.reviewer(card), card, "Edit", str(story.rng.choice([30, LARGE + 300])))


async def outsiders(story, card):
    for person in (story.rng.choice(OUTSIDERS), story.requester):
        await story.hands.pry(story.number, person, card)
        await story.click(person, card)


async def click_after_losing_access(story, card):
    person = story.reviewer(card)
    await _while_away(story, person, lambda: story.click(person, card))


async def approver_loses_access(story, card):
    """The others complete the quorum while an earlier approver is no longer entitled."""
    person = story.reviewer(card)
    await story.move(story.click(person, card))

    async def complete():
        for _ in range(2):
            if latest := story.open_card():
                await story.move(story.approve(latest))

    await _while_away(story, person, complete)


async def reassigned(story, card):
    """One of those who are taken off the case clicks all the same."""
    former = story.reviewer(card)
    for _ in range(3):
        await story.move(_reassign(story))
        if await story.wait_for(lambda: story.shows(f"<@{story.deputies[0]}>"), seconds=3):
            break
    await story.click(former, card)


async def reassigned_too_late(story, card):
    """The first stage is approved while the admin's dialog is open."""

    async def approve_the_stage():
        for person in story.reviewers(card, 2):
            await story.move(story.click(person, card))

    await _reassign(story, approve_the_stage)


async def paused(story, card):
    """The policy may change while the approval is held."""
    async with story.stage.office.pause(story.playbook) as is_paused:
        for _ in range(3):
            if latest := story.open_card():
                await story.move(story.approve(latest))
        if is_paused and await story.wait_for(lambda: story.shows("when an admin resumes")):
            await story.stage.office.change_policy(story.playbook)


async def policy_races_approval(story, card):
    await asyncio.gather(story.approve(card), story.stage.office.change_policy(story.playbook))


async def deployed(story, card):
    """A deploy raises the card's quorum, and it is clicked while processes with the old one still run."""
    office = story.stage.office
    if quorums(story.playbook, office.release.changes[-1].value, story.amount)["agents"] == 1:
        await office.deploy(story.rng)
    await story.approve(card)


async def _reassign(story, meanwhile=None):
    story.deputies = story.deputies or story.rng.sample(DEPUTIES, 3)
    people = ("from @agents to " if story.playbook == "contract" else "") + " ".join(story.deputies)
    await story.hands.step(story.number, ADMIN, "reassign", people, marked("reason"), meanwhile)


async def _while_away(story, person, do):
    deactivate, notify = story.rng.random() < 0.3, story.rng.random() < 0.8
    if await story.roster.remove(person, deactivate=deactivate, notify=notify):
        try:
            await asyncio.sleep(HEARD_SECONDS)
            await do()
            await asyncio.sleep(1)
        finally:
            await story.roster.restore(person)


# A prime number, so that each meets every playbook. The opening cases must reach the destination, so the
# twists that can end a case come after theirs.
TWISTS = [
    one_click,
    double_click,
    redelivered_click,
    approvals_race,
    outsiders,
    reassigned,
    policy_races_approval,
    facts_race_approval,
    edit,
    approver_loses_access,
    question,
    paused,
    deployed,
    reassigned_too_late,
    denial_races_approval,
    withdrawal_races_approval,
    old_card,
    old_form,
    click_after_losing_access,
]
