"""Checks that span several keys of a playbook. Each raises Mistake."""

import inspect
from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from activities.playbook import queries
from activities.playbook.errors import Location, Mistake, nearest
from activities.playbook.expressions import ExpressionError, references
from activities.playbook.functions import find_function
from activities.playbook.plans import needs
from activities.playbook.schema import Action, Call, Spec
from activities.playbook.scopes import Template, calls, templates

_SCOPE_NAMES = {"request", "threshold", "draft", "input", "action", "found", "operation_id"}
_CEL_NAMES = {"bool", "bytes", "double", "dyn", "int", "list", "map", "string", "type", "uint"}


def check_spec(spec: Spec) -> None:
    _check_names(spec)
    for template in templates(spec):
        _check_template(template)
    for location, call in calls(spec):
        _check_call(spec, location, call)
    for key, action in spec.actions.items():
        _check_action(key, action)
    try:
        TopologicalSorter({name: needs(call) for name, call in spec.evidence.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        problem = f"Evidence waits for itself: {' -> '.join(cycle)}."
        raise Mistake(("evidence", cycle[0]), problem, "Remove one of these references.") from None


def check_functions(spec: Spec, folder: Path) -> None:
    for location, call in calls(spec):
        if not call.python:
            continue
        try:
            function = find_function(folder, call.python)
        except Exception as error:
            raise Mistake((*location, "python"), *_import_problem(call.python, folder, error)) from error
        signature = inspect.signature(function)
        try:
            signature.bind(**dict.fromkeys(_argument_names(location, call)))
        except TypeError as error:
            remedy = f"Make `with` fit its parameters: {', '.join(signature.parameters) or 'it has none'}."
            raise Mistake((*location, "with"), f"{call.python}: {error}.", remedy) from None


def _import_problem(name: str, folder: Path, error: Exception) -> tuple[str, str]:
    module, _, function = name.rpartition(".")
    file = module.replace(".", "/") + ".py"
    if isinstance(error, AttributeError) and inspect.ismodule(error.obj) and error.name == function:
        return str(error), nearest(function, dict(inspect.getmembers(error.obj, inspect.isfunction)))
    if not (folder / file).exists():
        return f"The folder has no {file}.", nearest(file, [path.name for path in folder.glob("*.py")])
    return f"{file} can't be imported: {type(error).__name__}: {error}.", f"Correct {file}."


def _argument_names(location: Location, call: Call) -> Collection[str]:
    is_of_action = location[0] not in ("evidence", "tools")
    return ("action", "operation_id") if is_of_action and not call.with_ else call.with_


def _check_names(spec: Spec) -> None:
    if not spec.key:
        remedy = "List the form fields that make two requests the same."
        raise Mistake(("key",), "There is no key field.", remedy)
    for name in spec.key:
        if name not in spec.form:
            raise Mistake(("key",), f"'{name}' is not a form field.", nearest(name, spec.form))
    for section, names, taken in [
        ("evidence", set(spec.evidence), _SCOPE_NAMES | _CEL_NAMES),
        ("tools", set(spec.tools), set(spec.evidence)),
        ("draft", set(spec.draft), set(spec.form)),
    ]:
        for name in sorted(names & taken):
            raise Mistake((section, name), f"The name '{name}' is taken.", "Choose another.")


def _check_template(template: Template) -> None:
    location, value, scope = template
    try:
        names = references(value)
    except ExpressionError as error:
        raise Mistake(location, str(error), "Correct the expression.") from None
    for name in sorted(names):
        root, *path = name.split(".")
        if root not in scope:
            raise Mistake(location, f"'{root}' is not known here.", nearest(root, scope))
        members = scope[root]
        if path and members is not None and path[0] not in members:
            raise Mistake(location, f"{root} has no '{path[0]}'.", nearest(path[0], members))


def _check_call(spec: Spec, location: Location, call: Call) -> None:
    connection = call.http or call.sql
    if connection and connection not in spec.connections:
        place = (*location, "http" if call.http else "sql")
        raise Mistake(place, f"'{connection}' is not a connection.", nearest(connection, spec.connections))
    is_run = location[0] in spec.actions and location[1] == "run"
    if not is_run and call.method not in ("", "GET"):
        raise Mistake((*location, call.method.lower()), "This call may only read.", "Use get.")
    for name, value in call.with_.items():
        if value is None:
            raise Mistake((*location, "with", name), "It has no value.", "Give it one or remove it.")
    if "${" in call.query:
        raise Mistake(location, "SQL can't hold ${...}.", "Write :name and give its value under `with`.")
    for name in sorted(queries.parameters(call.query) - set(_argument_names(location, call))):
        raise Mistake(location, f"The query's :{name} has no value.", f"Add {name} under `with`.")


def _check_action(key: str, action: Action) -> None:
    if action.run.sql or action.run.get:
        remedy = "Use python, or http with post, put, patch or delete."
        raise Mistake((key, "run"), "This call only reads.", remedy)
    if action.run.http and action.run.with_:
        remedy = f"Move them to {key}.with, which the reviewer sees."
        raise Mistake((key, "run", "with"), "An http action takes no arguments of its own.", remedy)
    if action.delivered_when and not action.look_up:
        raise Mistake((key, "delivered_when"), "There is nothing to check.", "Add a look_up.")
    for name, value in action.with_.items():
        if value is None:
            raise Mistake((key, "with", name), "It has no value.", "Give it one or remove it.")
