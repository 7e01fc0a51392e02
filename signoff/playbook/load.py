"""From a folder, or a stored copy, to a checked playbook."""

import hashlib
import json
import re
from functools import lru_cache
from pathlib import Path

from signoff.playbook.checks import check_functions, check_spec
from signoff.playbook.errors import PlaybookError
from signoff.playbook.files import read_text
from signoff.playbook.lint import lint
from signoff.playbook.playbook import SPEC_FILE, Playbook
from signoff.playbook.schema import Spec
from signoff.playbook.thresholds import table_mistakes
from signoff.playbook.yamlfile import locate, read_spec

__all__ = ["Playbook", "PlaybookError", "load_all", "load_folder", "parse"]

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


@lru_cache(maxsize=256)
def parse(name: str, source: str, prompt: str, folder: Path) -> Playbook:
    """Reads no file, so a case can keep the playbook that it started with."""
    file = str(folder / SPEC_FILE)
    spec = read_spec(source, file)
    if isinstance(spec, list):
        raise spec[0]
    if mistakes := list(check_spec(spec)):
        raise locate(mistakes, source, file)[0]
    return _playbook(name, source, prompt, folder, spec)


def load_folder(path: Path) -> Playbook:
    """Raises the first of the folder's mistakes."""
    found = examine(path)
    if isinstance(found, list):
        raise found[0]
    return found


def examine(path: Path) -> Playbook | list[PlaybookError]:
    """The playbook, or its mistakes. The later checks need a Spec, so they wait until there is one."""
    folder = path.resolve()
    file = str(folder / SPEC_FILE)
    try:
        source = read_text(folder / SPEC_FILE)
        spec = read_spec(source, file)
    except PlaybookError as error:
        return [error]
    if isinstance(spec, list):
        return spec
    errors = locate([*check_spec(spec), *lint(spec), *check_functions(spec, folder)], source, file)
    if not NAME.fullmatch(folder.name):
        remedy = "Rename the folder with letters, digits, - and _ only."
        errors.append(
            PlaybookError(f"'{folder.name}' can't name a playbook.", file=str(folder), remedy=remedy)
        )
    try:
        prompt = read_text(folder / spec.instructions) if spec.instructions else ""
    except PlaybookError as error:
        errors.append(error)
        prompt = ""
    playbook = _playbook(folder.name, source, prompt, folder, spec)
    return [*errors, *table_mistakes(playbook)] or playbook


def _playbook(name: str, source: str, prompt: str, folder: Path, spec: Spec) -> Playbook:
    digest = hashlib.sha256(json.dumps([name, source, prompt]).encode()).hexdigest()
    return Playbook(name, digest, source, prompt, folder, spec)


def load_all(paths: list[Path]) -> dict[str, Playbook]:
    """Each path is a playbook or a folder of them. A later playbook replaces an earlier one of its name."""
    loaded = [load_folder(folder) for path in paths for folder in folders_in(path)]
    playbooks = {playbook.name: playbook for playbook in loaded}
    owners: dict[str, str] = {}
    for name, playbook in playbooks.items():
        prefix = playbook.spec.prefix
        if owners.setdefault(prefix, name) != name:
            problem = f"The playbook '{owners[prefix]}' has the prefix {prefix} too."
            raise PlaybookError(problem, file=str(playbook.folder / SPEC_FILE), remedy="Change one of them.")
    return playbooks


def folders_in(path: Path) -> list[Path]:
    # A misnamed playbook.yaml matches too, so that it is reported instead of skipped.
    files = list(path.glob("playbook.y*ml")) or list(path.glob("*/playbook.y*ml"))
    if not files:
        remedy = f"Name a folder that holds a {SPEC_FILE}, or a folder of such folders."
        raise PlaybookError("There is no playbook here.", file=str(path), remedy=remedy)
    return sorted({file.parent for file in files})
