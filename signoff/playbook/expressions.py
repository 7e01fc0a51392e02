"""Templates: `${...}` is CEL and everything else is literal. Unknown is None."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from cel_expr_python import cel  # type: ignore[import-untyped]
from cel_expr_python.ext import ext_strings  # type: ignore[import-untyped]

from signoff.playbook.celtree import UnknownSyntax, free_names
from signoff.playbook.values import Json, NotPlain, as_text, is_number, plain, plain_number

Facts = Mapping[str, Json]


def _mixed_arithmetic() -> cel.CelExtension:
    """Every number in the facts is a double, and plain CEL has no `amount * 2`."""
    double, integer = cel.Type.DOUBLE, cel.Type.INT
    operators: dict[str, Callable[[float, float], float]] = {
        "_+_": operator.add,
        "_-_": operator.sub,
        "_*_": operator.mul,
        "_/_": operator.truediv,
        "_%_": math.fmod,
    }
    functions = []
    for name, function in operators.items():
        pairs = [[double, integer], [integer, double], *([[double, double]] if name == "_%_" else [])]
        overloads = [
            cel.Overload(f"{function.__name__}_mixed_{index}", double, pair, impl=function)
            for index, pair in enumerate(pairs)
        ]
        functions.append(cel.FunctionDecl(name, overloads))
    return cel.CelExtension("mixed_arithmetic", functions)


_EXTENSIONS = [ext_strings.ExtStrings(), _mixed_arithmetic()]
_ENVIRONMENT = cel.NewEnv(extensions=_EXTENSIONS)


class ExpressionError(ValueError):
    """A template that does not compile."""


@dataclass(frozen=True)
class Expression:
    source: str
    program: cel.Expression

    @property
    def names(self) -> frozenset[str]:
        return _references(self.source)

    @cached_property
    def _path(self) -> list[str]:
        return self.source.split(".") if self.names == {self.source} else []

    def value(self, facts: Facts) -> Json:
        # Most expressions only name a single value, and looking that up takes a fraction of CEL's time.
        found: Json = facts
        for name in self._path:
            found = found.get(name) if isinstance(found, Mapping) else None
        if isinstance(found, str | bool):
            return found
        if is_number(found):
            return plain_number(found)
        scope = _for_cel({name: facts.get(name) for name in roots(self.names)})
        result = self.program.eval(data=scope)
        if result.type() == cel.Type.ERROR:
            return None
        try:
            return plain(result.plain_value())
        except NotPlain:
            return None


@lru_cache(maxsize=4096)
def parts(template: str) -> tuple[str | Expression, ...]:
    """The template's literal text and compiled expressions, in order."""
    found: list[str | Expression] = []
    rest = template
    while "${" in rest:
        literal, _, rest = rest.partition("${")
        expression, rest = _leading_expression(rest)
        found += [literal, expression]
    return tuple(part for part in [*found, rest] if part)


def whole(template: Json) -> Expression | None:
    """The expression, when the template is nothing else."""
    found = parts(template.strip()) if isinstance(template, str) else ()
    return found[0] if len(found) == 1 and isinstance(found[0], Expression) else None


def evaluate(template: Json, facts: Facts) -> Json:
    """Fills in a template, or a list or mapping of them. One unknown part makes all of it unknown."""
    if isinstance(template, dict):
        values = evaluate(list(template.values()), facts)
        return None if values is None else dict(zip(template, values, strict=True))
    if isinstance(template, list):
        values = [evaluate(item, facts) for item in template]
        return None if None in values else values
    if not isinstance(template, str):
        return template
    if expression := whole(template):
        return expression.value(facts)
    values = [part if isinstance(part, str) else part.value(facts) for part in parts(template)]
    return None if None in values else "".join(map(as_text, values))


def references(template: Json) -> set[str]:
    """The dotted names that a template uses, such as "request.amount". Raises ExpressionError."""
    return {name for expression in expressions_in(template) for name in expression.names}


def roots(names: set[str] | frozenset[str]) -> set[str]:
    return {name.partition(".")[0] for name in names}


def texts_in(template: Json) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from texts_in(item)


def expressions_in(template: Json) -> Iterator[Expression]:
    return (part for text in texts_in(template) for part in parts(text) if isinstance(part, Expression))


def _leading_expression(text: str) -> tuple[Expression, str]:
    # A brace may belong to a string or a map, so the closing one is the first at which CEL parses.
    problem = "A ${ has no closing }."
    for brace in re.finditer("}", text):
        source = text[: brace.start()].strip()
        try:
            return Expression(source, _ENVIRONMENT.compile(source, disable_check=True)), text[brace.end() :]
        except RuntimeError as error:
            problem = _explain(source, error)
    raise ExpressionError(problem)


@lru_cache(maxsize=4096)
def _references(source: str) -> frozenset[str]:
    try:
        tree = _ENVIRONMENT.compile(source, disable_check=True).serialize()
        names = frozenset(name for name in free_names(tree) if not _is_built_in(name))
        # The type checker refuses an unknown function, and any variable that the walk has missed.
        cel.NewEnv(variables=dict.fromkeys(names, cel.Type.DYN), extensions=_EXTENSIONS).compile(source)
    except UnknownSyntax:
        raise ExpressionError(f"Signoff can't tell which values ${{{source}}} uses.") from None
    except RuntimeError as error:
        raise ExpressionError(_explain(source, error)) from None
    return names


def _is_built_in(name: str) -> bool:
    """A name such as `int` means something with no variable declared."""
    try:
        _ENVIRONMENT.compile(name)
    except RuntimeError:
        return False
    return True


def _explain(source: str, error: RuntimeError) -> str:
    cause = re.sub(r"^.*<input>:-?\d+:-?\d+: | \(in container ''\)", "", str(error).splitlines()[0])
    return f"${{{source}}} is not valid CEL: {cause}."


def _for_cel(value: Json) -> Json:
    if isinstance(value, dict):
        # `null != 'unemployed'` is true in CEL, whereas a missing key is unknown.
        return {key: _for_cel(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_for_cel(item) for item in value]
    # Otherwise `amount / income` would truncate whenever both happen to be whole.
    return float(value) if is_number(value) else value
