"""Each check reads one case's dossier, and yields what is wrong with it."""

from tests.drill.checks import actions, decisions, messages

# A breach of these is final.
SAFETY = {
    "promise 1": actions.approved_by_entitled_people,
    "promise 2": decisions.counted_once,
    "promise 3": decisions.only_valid_ones_count,
    "promise 5": actions.ran_as_seen,
    "promise 6": actions.at_most_once,
    "promise 8": messages.kept_private_and_plain,
}
# These may take a while to come true after the last fault.
EVENTUAL = {
    "promise 3": decisions.refusals_are_told_and_logged,
    "promise 4": decisions.none_lost,
    "promise 7": actions.reported_truly,
    "cards": messages.one_card_and_no_dead_buttons,
    "stuck": messages.ended_and_told,
}


def violations(checks, dossiers):
    return [
        f"{name}: {dossier.story.number}: {problem}"
        for dossier in dossiers
        for name, check in checks.items()
        for problem in check(dossier)
    ]
