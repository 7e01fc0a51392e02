"""Which playbook a case is of, and how the destination takes its first send."""

from demo.slacksim.faults import Fault
from tests.drill.playbooks import PLAYBOOKS, SETTLES_WITHIN


def _quirk(mode, error="", seconds=0):
    return Fault("send", mode, error, seconds, 1, None)


# Longer than the few look-ups that Signoff gives a send that had no answer.
SLOW_SECONDS = 15
UNREACHABLE = "connection refused"
QUIRKS = {
    **{status: _quirk("error", status) for status in ("403", "409", "422", "503")},
    "200 with nothing done": _quirk("lie"),
    "202 then paid": _quirk("pay_later", seconds=SLOW_SECONDS),
    "202 then paid too late": _quirk("pay_later", seconds=SETTLES_WITHIN + 5),
    "202 then failed": _quirk("fail_later", seconds=4),
    UNREACHABLE: None,
}
# No undo is accepted with nothing done: that is sent again after five minutes, longer than a drill waits.
UNDO_QUIRKS = [None, _quirk("error", "503"), _quirk("drop_before"), _quirk("drop_after")]
# The last three playbooks have the most stories of their own, and so come more often.
MIX = [*PLAYBOOKS[:-3], "expense", "access", "contract", "access", "contract", "expense", "access"]
# The first cases of every run, so that a short one has these too.
OPENING = [
    ("bonus", "422"),
    ("wire", "202 then paid too late"),
    ("pay", "202 then paid"),
    ("wire", UNREACHABLE),
    ("invoice", "422"),
    ("grant", "422"),
    ("refund", "403"),
    ("refund", "409"),
    ("pay", "503"),
    ("credit", "200 with nothing done"),
    ("pay", "202 then failed"),
]
# A quirk can take half a minute, so none starts late in a short run.
FIRST_RANDOM = 30
SHARE_WITH_A_QUIRK = 0.15


def playbook_and_quirk(index, rng, playbook=None):
    if index < len(OPENING) and not playbook:
        return OPENING[index]
    playbook = playbook or MIX[index % len(MIX)]
    if index < FIRST_RANDOM or rng.random() > SHARE_WITH_A_QUIRK:
        return playbook, None
    # Only `wire` is sent through the gate.
    return playbook, rng.choice([name for name in QUIRKS if name != UNREACHABLE or playbook == "wire"])
