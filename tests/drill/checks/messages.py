"""What Slack shows, and to whom."""

import json
from collections import Counter

from tests.drill.markers import PING, STEM
from tests.drill.playbooks import CHANNEL
from tests.drill.roster import ADMIN, REVIEWERS
from tests.drill.story import OUTCOME
from tests.world import texts

INTERNAL = [f"{STEM}{kind}" for kind in ("evidence", "reason", "model", "tool", "error")]
TOLD_AS = {"withdrawn": "cancelled"}


def kept_private_and_plain(dossier):
    story = dossier.story
    insiders = {ADMIN, *REVIEWERS} - {story.requester}
    # Every version counts, also of a message that was deleted since.
    for post in story.slack.about[story.number]:
        reader = story.slack.only_reader(post)
        inside = reader in insiders if reader else post.channel == CHANNEL
        if not inside and any(marker in json.dumps(post.versions) for marker in INTERNAL):
            yield f"{reader or post.channel} was shown evidence or an internal reason"
        for version in post.versions:
            markup = [text["text"] for text in texts(version.get("blocks")) if text["type"] == "mrkdwn"]
            if any(PING in text for text in (version["text"], *markup)):
                yield f"someone's text became markup in {post.channel} {post.ts}"
    for number, person, view in story.hands.shown_to_outsiders:
        if number == story.number and STEM in json.dumps(view):
            yield f"{person} opened the evidence"


def one_card_and_no_dead_buttons(dossier):
    copies = Counter((seen.post.channel, seen.round) for seen in dossier.showing if seen.is_card)
    for (channel, round), count in copies.items():
        if count > 1:
            yield f"{channel} has {count} cards for round {round}"
    open_rounds = {round["number"] for round in dossier.rounds if round["state"] == "open"}
    for seen in dossier.showing:
        closed = seen.round not in open_rounds if seen.is_card else dossier.case["closed_at"]
        if closed and (live := seen.buttons.keys() - {"Evidence"}):
            yield f"{seen.post.channel} {seen.post.ts} is closed and still has the buttons {sorted(live)}"


def ended_and_told(dossier):
    case = dossier.case
    if not case["closed_at"]:
        yield f"it is still {case['status']}, at the step {case['step']}"
        return
    outcomes = filter(None, map(OUTCOME.match, dossier.private_texts(dossier.story.requester)))
    told = [TOLD_AS.get(outcome[1], outcome[1]) for outcome in outcomes]
    if told != [case["status"]]:
        yield f"it is {case['status']}, and its requester was told {told}"
