"""What is stored about a case. Field names match the columns."""

from datetime import datetime
from typing import Annotated, Any, Literal, get_args
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, Field

from signoff.playbook.plans import PlannedAction
from signoff.playbook.policy import Policy
from signoff.playbook.schema import Part
from signoff.playbook.values import storable
from workflows.messages import Step

Values = dict[str, Any]
Text = Annotated[str, BeforeValidator(storable)]
Status = Literal[
    "gathering",
    "awaiting_review",
    "awaiting_info",
    "acting",
    "approved",
    "denied",
    "expired",
    "cancelled",
    "failed",
]
FinalStatus = Literal["approved", "denied", "expired", "cancelled"]
FINAL_STATUSES: tuple[FinalStatus, ...] = get_args(FinalStatus)
# With a colon and a trigger's name, it is the actor who files a vendor's event, and starts the case's key.
WEBHOOK = "webhook"
# Starts the requester of a case whose webhook named nobody in Slack. The sender's own name follows.
UNKNOWN_SENDER = "sender:"
PolicyResult = Literal["approve", "refer", "decline"]


class Evidence(BaseModel):
    case_id: UUID
    tool_call_id: str
    look: int
    name: str
    label: str
    source: str
    arguments: Values
    result: Any = None
    error: str | None = None
    fetched_at: datetime
    expires_at: datetime | None = None


class Attachment(BaseModel):
    id: str
    name: Text


class Note(BaseModel):
    """One revision of a request: what was added, and the question that it answers."""

    case_id: UUID
    revision: int
    request: Values
    author: str
    question: str | None = None
    text: str = ""
    files: list[Attachment] = []
    # Read with the note, whose text can repeat a private value that has been replaced since.
    first_request: Values = Field({}, exclude=True)


class Findings(BaseModel):
    """What one look at a case found. `facts` is the scope of the playbook's expressions."""

    revision: int
    facts: Values
    missing: dict[str, str]
    evidence_ids: list[str]
    expires_at: datetime | None
    policy: Policy
    policy_version: int
    policy_row: str = ""

    @property
    def policy_name(self) -> str:
        return f"Policy version {self.policy_version}" + (f", {self.policy_row}" if self.policy_row else "")


class Reason(BaseModel):
    text: str
    evidence: list[str]


class Recommendation(BaseModel):
    verdict: Literal["approve", "deny", "request_info"]
    reasons: list[Reason]
    draft: Values = {}
    model: str
    prompt_version: str
    evidence_ids: list[str] = []
    # The token of the outside agent whose it is. `model` is then what that agent calls itself.
    supplied_by: str | None = None

    @property
    def author(self) -> str:
        if self.supplied_by is None:
            return f"{self.model}, prompt {self.prompt_version}"
        calls_itself = f" that calls itself “{self.model}”" if self.model else ""
        return f"an outside agent ({self.supplied_by}){calls_itself}"


class HandedIn(BaseModel):
    value: Values
    by: str
    at: datetime


class Change(BaseModel):
    label: str
    old: str
    new: str


class Proposal(BaseModel):
    """All that a round shows. It never changes once the round is open."""

    summary: str
    findings: Findings
    recommendation: Recommendation | None
    rules_only_because: str | None = None
    draft: Values
    action: PlannedAction
    follows: str | None = None
    changes: list[Change] = []
    notes: list[Note] = []


class Seats(BaseModel):
    """One stage of one round. Reviewers are "@group", a user id or an email."""

    reviewers: list[str]
    quorum: int
    escalated_to: list[str] = []
    reassigned_to: list[str] = []
    replaced: list[str] = []

    @property
    def awaited(self) -> list[str]:
        return list(dict.fromkeys([*(self.reassigned_to or self.reviewers), *self.escalated_to]))

    @property
    def entitled(self) -> list[str]:
        """Also those whom a reassignment replaced: their earlier votes stand."""
        return list(dict.fromkeys([*self.reviewers, *self.awaited, *self.replaced]))


class Vote(BaseModel):
    decision_id: str
    kind: str
    user: str
    on_behalf_of: str | None = None
    entitled_by: str
    stage: int
    overrides: bool = False
    digest: str
    at: datetime
    reason: str = ""
    message: str = ""


RoundState = Literal["open", "questioned", "approved", "denied", "void", "expired", "cancelled"]


class Round(BaseModel):
    review_id: str
    case_id: UUID
    playbook: str
    number: int
    state: RoundState = "open"
    proposal: Proposal
    digest: str
    stages: list[Seats]
    override: list[str]
    votes: list[Vote] = []
    awaiting: list[str] = []
    # The barred, and those who have voted. It is stored so that queries need no rule of their own.
    without_a_say: list[str] = []
    claimed_by: str | None = None
    evidence_ids: list[str]
    evidence_expires_at: datetime | None
    # The `Today.revision` that it was last held against.
    policy_checked: int
    opened_at: datetime
    expires_at: datetime
    remind_at: datetime | None = None
    escalate_at: datetime | None = None
    ended_because: str | None = None

    @property
    def approvals(self) -> list[Vote]:
        return [vote for vote in self.votes if vote.kind == "approve"]

    @property
    def stage(self) -> int | None:
        """The first stage that lacks its quorum."""
        for index, seats in enumerate(self.stages):
            if sum(vote.stage == index for vote in self.approvals) < seats.quorum:
                return index
        return None

    @property
    def declined(self) -> bool:
        return self.proposal.findings.policy.result == "decline"

    @property
    def needs_override(self) -> bool:
        return self.declined and not any(vote.overrides for vote in self.votes)

    @property
    def voters(self) -> set[str]:
        """Everyone who has had their say, in person or through a stand-in."""
        return {person for vote in self.votes for person in (vote.user, vote.on_behalf_of) if person}

    @property
    def readers(self) -> list[str]:
        """Its reviewers, without those whom a reassignment took off it."""
        awaited = (reviewer for seats in self.stages for reviewer in seats.awaited)
        return list(dict.fromkeys([*awaited, *(self.override if self.declined else [])]))

    @property
    def reviewers(self) -> list[str]:
        entitled = (reviewer for seats in self.stages for reviewer in seats.entitled)
        return list(dict.fromkeys([*entitled, *(self.override if self.declined else [])]))


class PendingEdit(BaseModel):
    """A reviewer's edit, with the action that they expected it to give."""

    decision_id: str
    user: str
    arguments: Values
    reply_to: "ReplyTo | None"


class Case(BaseModel):
    id: UUID
    number: str
    playbook: str
    playbook_hash: str
    key: str
    keyed_by_caller: bool
    # The key that the form's fields give, now and as it was filed. Without a caller's key, it is `key` too.
    request_key: str | None = None
    filed_key: str | None = None
    previous: str | None = None
    requester: str
    beneficiary: str | None = None
    barred: list[str]
    request: Values
    supplied: dict[Part, HandedIn] = {}
    revision: int = 1
    status: Status = "gathering"
    step: Step = "gather"
    # How many times the case has gathered evidence, and since which of them stored results may be reused.
    look: int = 1
    fresh_from_look: int = 1
    findings: Findings | None = None
    turns: int = 0
    draft_edits: Values = {}
    pending_edit: PendingEdit | None = None
    round: int = 0
    policy_result: PolicyResult | None = None
    operation_id: str | None = None
    held: bool = False
    last_seq: int = 0
    created_at: datetime
    deadline: datetime
    quiet_until: datetime | None = None
    nudged_at: datetime | None = None
    wake_at: datetime | None = None
    progress_at: datetime
    watch_at: datetime | None = None
    closed_at: datetime | None = None
    erased_at: datetime | None = None

    @property
    def followers(self) -> list[str]:
        """Those who may ask where the case stands, and hear how it ends."""
        return list(dict.fromkeys(filter(None, [self.requester, self.beneficiary])))

    @property
    def is_triggered(self) -> bool:
        return self.key.startswith(f"{WEBHOOK}:")

    @property
    def has_unknown_sender(self) -> bool:
        return self.requester.startswith(UNKNOWN_SENDER)

    @property
    def stands(self) -> bool:
        """It was carried out, or may yet be."""
        return self.status == "approved" or not (self.closed_at or self.status in FINAL_STATUSES)


class OpenView(BaseModel):
    """A modal or App Home, as it was at a click. `after` is how far its reader had skipped ahead."""

    type: Literal["modal", "home"]
    id: str
    hash: str
    after: str = ""


class ReplyTo(BaseModel):
    """Where in Slack a command's sender is. With no channel or view, the answer is a DM."""

    channel: str | None = None
    thread_ts: str | None = None
    on_card: bool = False
    view: OpenView | None = None


class Event(BaseModel):
    """A line of the append-only log: ids, codes and digests, so that content can be erased without it."""

    case_id: UUID | None = None
    playbook: str | None = None
    at: datetime
    kind: str
    actor: str | None = None
    data: Values = {}


def review_id(case_id: UUID, number: int, digest: str) -> str:
    """A restore can reuse case and round numbers. An old button still can't name other content."""
    return f"{case_id}.{number}.{digest[:12]}"


def case_id_of(review_id: str) -> UUID:
    return UUID(review_id.partition(".")[0])
