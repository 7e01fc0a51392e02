"""Each check reads one case's dossier, and yields what is wrong with it."""

from tests.drill.checks import actions, automatic, decisions, effects, messages

# A breach of these is final.
SAFETY = {
    "promise 1": actions.approved_by_entitled_people,
    "promise 1 by policy": automatic.only_where_it_may,
    "promise 2": decisions.counted_once,
    "promise 3": decisions.only_valid_ones_count,
    "promise 5": actions.ran_as_seen,
    "promise 6": actions.at_most_once,
    "promise 7": effects.recorded_truly,
    "promise 7 in Slack": effects.shown_truly,
    "promise 8": messages.kept_private_and_plain,
    "again": messages.names_the_earlier_case,
}
# These may take a while to come true after the last fault.
EVENTUAL = {
    "promise 3": decisions.refusals_are_told_and_logged,
    "promise 4": decisions.none_lost,
    "promise 7": effects.concluded_truly,
    "promise 8": messages.kept_from_those_taken_off,
    "replies": effects.replies_are_heeded,
    "cards": messages.one_card_and_no_dead_buttons,
    "stuck": messages.ended_and_told,
}
# A look-up of access that was there already says nothing of one operation.
OF_ITS_OWN_EFFECT = (
    effects.recorded_truly,
    effects.shown_truly,
    effects.concluded_truly,
    effects.replies_are_heeded,
)


def violations(checks, dossiers):
    return [
        f"{name}: {dossier.story.number}: {problem}"
        for dossier in dossiers
        for name, check in checks.items()
        if not (dossier.story.shares_access and check in OF_ITS_OWN_EFFECT)
        for problem in check(dossier)
    ]
