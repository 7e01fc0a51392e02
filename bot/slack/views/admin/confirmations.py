"""The modals that confirm a change. Each asks for a reason."""

from typing import Any

from bot.services.admin import pausing
from bot.services.admin.case_commands import CaseChange
from bot.services.admin.policy_changes import Draft, Edit, Preview
from bot.slack.views import answers, card
from bot.slack.views.blocks import (
    SECTION_LIMIT,
    Block,
    escape,
    lines,
    listed,
    mention,
    modal,
    quotes,
    says,
    text_area,
    when,
)
from signoff.cases.casefile import CaseFile
from signoff.cases.destination import destination_says

_POLICY_TITLE = "Change the policy"


def change_case(file: CaseFile, change: CaseChange, reason: str) -> Block:
    whom = f" to {listed(map(mention, change.reviewers))}" if change.reviewers else ""
    verb = change.kind.capitalize()
    blocks = [says(f"*{verb} {file.case.number}*{whom}?\nIt is {answers.state(file)}.\n{change.consequence}")]
    if file.operation and (said := destination_says(file.operation)):
        blocks += [says("*What the destination says*"), quotes(f"{file.operation.action.label}\n{said}")]
    return _confirmation(f"{verb} a case", blocks, "admin_step", reason, step=change.model_dump(mode="json"))


def pause(proposal: pausing.Proposal, reason: str) -> Block:
    verb = "Pause" if proposal.paused else "Resume"
    question = f"*{verb} the actions of {escape(proposal.playbook)}?*"
    blocks = [says(f"{question}\n{pausing.CONSEQUENCES[proposal.paused]}")]
    if not proposal.paused and (last := proposal.last):
        blocks += [says(f"{mention(last.actor)} paused them {when(last.at)}:"), quotes(last.reason)]
    metadata = {"playbook": proposal.playbook, "paused": proposal.paused, "after": proposal.after}
    return _confirmation(f"{verb} actions", blocks, "admin_pause", reason, **metadata)


def policy_notice(text: str) -> Block:
    return modal(_POLICY_TITLE, [says(text)])


def policy(edit: Edit, draft: Draft, preview: Preview, reason: str) -> Block:
    back = f", with the values of version {edit.back_to}" if edit.back_to else ""
    blocks = [
        says(f"*{escape(draft.playbook)}: version {draft.based_on} → {draft.based_on + 1}*{back}"),
        quotes(lines(map(card.change_line, draft.changes), SECTION_LIMIT)),
        says("\n".join(preview.sentences)),
        *(quotes(f"⚠️ {warning}") for warning in preview.warnings),
    ]
    metadata = {"edit": edit.model_dump(exclude_defaults=True), "based_on": draft.based_on}
    return _confirmation(_POLICY_TITLE, blocks, "admin_policy", reason, **metadata)


def done(text: str) -> Block:
    return modal("Done", [says(f"✅ {escape(text)}")])


def _confirmation(title: str, blocks: list[Block], callback_id: str, reason: str, **metadata: Any) -> Block:
    field = text_area("reason", "Reason", "It goes into the audit, with your name.")
    field["element"] |= {"initial_value": reason} if reason else {}
    return modal(title, [*blocks, field], callback_id, "Confirm", **metadata)
