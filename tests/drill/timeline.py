"""The drill's own account of a setting that an admin changes."""

import math
import time
from dataclasses import dataclass, field


@dataclass
class Change:
    value: object
    asked_at: float = field(default_factory=time.time)
    confirmed_at: float = math.inf

    def confirm(self):
        self.confirmed_at = time.time()


class Timeline:
    def __init__(self, first):
        self.changes = [Change(first, 0, 0)]

    def ask(self, value):
        self.changes.append(Change(value))
        return self.changes[-1]

    def possible(self, moment):
        """A change may hold from when it was asked for until a later one was confirmed."""
        values = set()
        for change in reversed(self.changes):
            if change.asked_at <= moment:
                values.add(change.value)
            if change.confirmed_at <= moment:
                break
        return values

    def moments(self, start, end):
        """When, in a period, a further value became possible."""
        return [change.asked_at for change in self.changes if start < change.asked_at <= end]
