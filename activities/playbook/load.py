"""From a folder, or a stored copy, to a checked playbook."""

import hashlib
import json
import re
from functools import lru_cache
from pathlib import Path

from activities.playbook.checks import check_functions, check_spec
from activities.playbook.errors import PlaybookError
from activities.playbook.files import read_text
from activities.playbook.playbook import SPEC_FILE, Playbook
from activities.playbook.thresholds import read_table
from activities.playbook.yamlfile import located, read_spec

__all__ = ["Playbook", "PlaybookError", "load_all", "load_folder", "parse"]


@lru_cache(maxsize=256)
def parse(name: str, source: str, prompt: str, folder: Path) -> Playbook:
    """Reads no file, so a case can keep the playbook that it started with."""
    file = str(folder / SPEC_FILE)
    spec = read_spec(source, file)
    with located(source, file):
        check_spec(spec)
    digest = hashlib.sha256(json.dumps([name, source, prompt]).encode()).hexdigest()
    return Playbook(name, digest, source, prompt, folder, spec)


def load_folder(path: Path) -> Playbook:
    folder = path.resolve()
    file = str(folder / SPEC_FILE)
    source = read_text(folder / SPEC_FILE)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", folder.name):
        remedy = "Rename the folder with letters, digits, - and _ only."
        raise PlaybookError(f"'{folder.name}' can't name a playbook.", file=str(folder), remedy=remedy)
    instructions = read_spec(source, file).instructions
    playbook = parse(folder.name, source, read_text(folder / instructions) if instructions else "", folder)
    with located(source, file):
        check_functions(playbook.spec, folder)
    read_table(playbook)
    return playbook


def load_all(paths: list[Path]) -> dict[str, Playbook]:
    """Each path is a playbook or a folder of them. A later playbook replaces an earlier one of its name."""
    loaded = [load_folder(folder) for path in paths for folder in _folders(path)]
    playbooks = {playbook.name: playbook for playbook in loaded}
    owners: dict[str, str] = {}
    for name, playbook in playbooks.items():
        prefix = playbook.spec.prefix
        if owners.setdefault(prefix, name) != name:
            problem = f"The playbook '{owners[prefix]}' has the prefix {prefix} too."
            raise PlaybookError(problem, file=str(playbook.folder / SPEC_FILE), remedy="Change one of them.")
    return playbooks


def _folders(path: Path) -> list[Path]:
    # A misnamed playbook.yaml matches too, so that it is reported instead of skipped.
    files = list(path.glob("playbook.y*ml")) or list(path.glob("*/playbook.y*ml"))
    if not files:
        remedy = f"Name a folder that holds a {SPEC_FILE}, or a folder of such folders."
        raise PlaybookError("There is no playbook here.", file=str(path), remedy=remedy)
    return sorted({file.parent for file in files})
