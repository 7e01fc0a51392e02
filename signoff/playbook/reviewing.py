"""The shape of a playbook's `review`."""

from datetime import timedelta
from typing import Annotated, Self

import pydantic
from pydantic import model_validator

from signoff.playbook.scalars import Condition, Duration, NamedReviewer, Reviewer, Wait, as_reviewer, matching
from signoff.playbook.section import Section


class ReviewStage(Section):
    reviewers: list[Reviewer] = pydantic.Field(min_length=1)
    quorum: int = pydantic.Field(default=1, ge=1)
    when: Condition | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        only_people = all(as_reviewer(entry) and not entry.startswith("@") for entry in self.reviewers)
        if only_people and self.quorum > len(set(self.reviewers)):
            raise ValueError("quorum is more than the number of reviewers.")
        return self


class Escalation(Section):
    after: Wait
    to: list[NamedReviewer] = pydantic.Field(min_length=1)


class Review(Section):
    channel: Annotated[str, matching(r"#[\w.-]+|[CG][A-Z0-9]{2,}", 'a "#channel-name" or a channel id')]
    allow_open_channel: bool = False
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
        if all(stage.when for stage in self.stages):
            raise ValueError("At least one stage must have no `when`, so that every case has a reviewer.")
        if self.deadline < self.expire_after:
            raise ValueError("deadline (30d unless given) must be at least expire_after.")
        return self
