"""The keys under `review`: who decides, in which order, and what policy may decide by itself."""

from datetime import timedelta
from typing import Annotated, Self

import pydantic
from pydantic import model_validator

from signoff.playbook.scalars import Condition, Duration, NamedReviewer, Reviewer, Wait, as_reviewer, matching
from signoff.playbook.section import Section


class Group(Section):
    reviewers: list[Reviewer] = pydantic.Field(min_length=1)
    quorum: int = pydantic.Field(default=1, ge=1)
    when: Condition | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        only_people = all(as_reviewer(entry) and not entry.startswith("@") for entry in self.reviewers)
        if self.reviewers and only_people and self.quorum > len(set(self.reviewers)):
            raise ValueError("quorum is more than the number of reviewers.")
        return self


class ReviewStage(Group):
    """One group, or several that are awaited at the same time."""

    reviewers: list[Reviewer] = pydantic.Field(default=[], min_length=1)
    all_of: list[Group] = pydantic.Field(default=[], min_length=1)

    @property
    def groups(self) -> list[Group]:
        return self.all_of or [self]

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.reviewers) == bool(self.all_of):
            raise ValueError("A stage needs reviewers, or groups under all_of, but not both.")
        if self.all_of and "quorum" in self.model_fields_set:
            raise ValueError("Each group under all_of has its own quorum.")
        return self


class AutoApprove(Section):
    when: Condition
    at_most: int | None = pydantic.Field(default=None, ge=1, le=1000)
    per: Wait | None = None

    @model_validator(mode="after")
    def _has_a_whole_budget(self) -> Self:
        if bool(self.at_most) != bool(self.per):
            raise ValueError("at_most and per go together, as in 3 per 1d.")
        return self


class Escalation(Section):
    after: Wait
    to: list[NamedReviewer] = pydantic.Field(min_length=1)


class Review(Section):
    channel: Annotated[str, matching(r"#[\w.-]+|[CG][A-Z0-9]{2,}", 'a "#channel-name" or a channel id')]
    allow_open_channel: bool = False
    auto_approve: AutoApprove | None = None
    stages: list[ReviewStage] = pydantic.Field(min_length=1)
    override: list[NamedReviewer] = []
    remind_after: Wait | None = None
    escalate: Escalation | None = None
    expire_after: Wait = timedelta(days=3)
    deadline: Wait = timedelta(days=30)
    quiet_period: Duration = timedelta(seconds=3)
    confirm: bool = False

    @model_validator(mode="after")
    def _always_reaches_a_person(self) -> Self:
        if all(stage.when or group.when for stage in self.stages for group in stage.groups):
            raise ValueError(
                "At least one stage or group must have no `when`, so that every case has a reviewer."
            )
        if self.deadline < self.expire_after:
            raise ValueError("deadline (30d unless given) must be at least expire_after.")
        return self
