"""The one place that takes the fields which a playbook keeps from the model, or from Slack, out of a case."""

import re
from collections.abc import Iterator

from signoff.cases.records import Evidence, Note, Values
from signoff.playbook import privacy
from signoff.playbook.policy import Policy, RuleResult
from signoff.playbook.privacy import Audience
from signoff.playbook.schema import Spec
from signoff.playbook.values import Json, as_text

WITHHELD = "[withheld]"
WITHHELD_ERROR = "The call failed. Its message is withheld, because it could quote a private field."
# Looking for anything shorter in other text would garble it.
MIN_ECHO_LENGTH = 4


class Redactor:
    """Withholds the fields themselves, what is computed from them, and their values where text repeats them.

    The values are those in `facts`, each a mapping like a playbook's expressions see.
    """

    def __init__(self, spec: Spec, audience: Audience, *facts: Values) -> None:
        self._spec, self._facts = spec, facts
        self._audience: Audience = audience
        self._paths = privacy.kept_from(spec, audience)
        kept = {text for one in facts for path in self._paths for text in _texts(one, path.split("."))}
        # A result that is withheld as a whole often repeats the id that it was asked for.
        shown = {
            as_text(value)
            for one in (facts if kept else ())
            for name, value in one.get("request", {}).items()
            if f"request.{name}" not in self._paths
        }
        echoes = sorted(
            (text for text in kept - shown if len(text) >= MIN_ECHO_LENGTH), key=len, reverse=True
        )
        self._echo = re.compile("|".join(map(re.escape, echoes)), re.IGNORECASE) if echoes else None

    def text(self, text: str) -> str:
        return self._echo.sub(WITHHELD, text) if self._echo else text

    def facts(self, facts: Values) -> Values:
        return {name: self._value(name, value) for name, value in facts.items()}

    def request(self, request: Values) -> Values:
        return dict(self._value("request", request))

    def policy(self, policy: Policy) -> Policy:
        return policy.model_copy(update={"rules": [self._rule(rule) for rule in policy.rules]})

    def note(self, note: Note) -> Note:
        redactor = self._knowing({"request": note.request})
        return note.model_copy(
            update={
                "request": redactor.request(note.request),
                "question": note.question and redactor.text(note.question),
                "text": redactor.text(note.text),
                "files": [file.model_copy(update={"name": redactor.text(file.name)}) for file in note.files],
            }
        )

    def evidence(self, item: Evidence) -> Evidence:
        redactor = self._knowing({item.name: item.result})
        # Evidence that the caller supplied has no call.
        call = self._spec.evidence.get(item.name) or self._spec.tools.get(item.name)
        given_one = call and privacy.used_by(self._paths, [call.sent, call.on_the_answer])
        error = item.error and redactor.text(item.error)
        if error and (given_one or privacy.overlapping(self._paths, {item.name})):
            error = WITHHELD_ERROR
        arguments = (
            dict.fromkeys(item.arguments, WITHHELD) if given_one else redactor._unechoed(item.arguments)
        )
        result = redactor._value(item.name, item.result)
        return item.model_copy(update={"arguments": arguments, "result": result, "error": error})

    def _knowing(self, facts: Values) -> "Redactor":
        if not self._paths or facts in self._facts:
            return self
        return Redactor(self._spec, self._audience, *self._facts, facts)

    def _rule(self, result: RuleResult) -> RuleResult:
        rule = self._spec.rules[result.name]
        update = {
            "value": self._unechoed(result.value),
            "shown_value": self.text(result.shown_value),
            "limits": self._unechoed(result.limits),
            "shown_limit": self.text(result.shown_limit),
        }
        if privacy.used_by(self._paths, rule.value):
            update |= {"value": WITHHELD, "shown_value": WITHHELD}
        if privacy.used_by(self._paths, rule.limits):
            update |= {"limits": dict.fromkeys(result.limits, WITHHELD), "shown_limit": WITHHELD}
        return result.model_copy(update=update)

    def _value(self, name: str, value: Json) -> Json:
        for path in self._paths:
            root, *rest = path.split(".")
            if root == name:
                value = _without(value, rest)
        return self._unechoed(value)

    def _unechoed(self, value: Json) -> Json:
        if self._echo is None:
            return value
        if isinstance(value, dict):
            return {self.text(key): self._unechoed(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._unechoed(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def revisions(notes: list[Note]) -> list[Values]:
    """Each revision of the request, as facts for a `Redactor`."""
    return [{"request": request} for note in notes for request in (note.first_request, note.request)]


def _without(value: Json, path: list[str]) -> Json:
    """A path runs through lists. Text where fields were expected could hold the field, so it goes too."""
    if value is None:
        return None
    if not path or isinstance(value, str):
        return WITHHELD
    if isinstance(value, list):
        return [_without(item, path) for item in value]
    if isinstance(value, dict) and path[0] in value:
        return value | {path[0]: _without(value[path[0]], path[1:])}
    return value


def _texts(value: Json, path: list[str]) -> Iterator[str]:
    """Each single value at or under the path."""
    if isinstance(value, list):
        for item in value:
            yield from _texts(item, path)
    elif isinstance(value, dict):
        for item in [value.get(path[0])] if path else value.values():
            yield from _texts(item, path[1:])
    elif not path and value is not None and not isinstance(value, bool):
        yield as_text(value)


def lacking(spec: Spec, facts: Values) -> list[str]:
    """The kept fields of which evidence that did arrive has no value, as happens when one is misspelt."""
    return [
        path
        for path in privacy.kept_from(spec, "model")
        if (root := path.partition(".")[0]) in spec.evidence
        and root in facts
        and not any(_texts(facts, path.split(".")))
    ]
