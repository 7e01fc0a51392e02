"""A loaded playbook."""

from dataclasses import dataclass, field
from pathlib import Path

from signoff.playbook.schema import Spec

SPEC_FILE = "playbook.yml"


@dataclass(frozen=True)
class Playbook:
    name: str
    hash: str
    source: str = field(repr=False)
    prompt: str = field(repr=False)
    folder: Path
    spec: Spec = field(repr=False, compare=False)
