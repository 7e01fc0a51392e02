"""Walks the syntax tree of a CEL expression, to find the names that it uses and to rename its functions.

The CEL library serializes the tree as a `cel.expr.ParsedExpr` and ships no classes for it. So protobuf reads
it by field number. The numbers are those of CEL's cel/expr/syntax.proto.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from google.protobuf.any_pb2 import Any as Envelope
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

Message = dict[int, list[Any]]

_ID, _CONSTANT, _IDENTIFIER, _SELECT, _CALL, _LIST, _STRUCT, _COMPREHENSION = range(2, 10)
_KNOWN_FIELDS = {
    _IDENTIFIER: {1},  # name
    _SELECT: {1, 2, 3},  # operand, field, test_only
    _CALL: {1, 2, 3},  # target, function, args
    _LIST: {1},  # elements
    _STRUCT: {1, 2},  # message_name, entries
    # iter_var, iter_range, accu_var, accu_init, loop_condition, loop_step, result
    _COMPREHENSION: {1, 2, 3, 4, 5, 6, 7},
}
_OPERAND_FIELDS = {_SELECT: (1,), _CALL: (1, 3), _LIST: (1,), _COMPREHENSION: (2, 4, 5, 6, 7)}
_ACCUMULATOR = "@result"


class UnknownSyntax(ValueError):
    """Privacy rests on the names, so no part of a tree may be skipped."""


def free_names(serialized: bytes) -> set[str]:
    """Each variable with the fields that are selected from it. `a.b[0].c` uses all of "a.b"."""
    return set(_names(_root(serialized), set()))


def with_functions_renamed(serialized: bytes, names: dict[str, str]) -> bytes:
    """Each new name must be as long as the old one, since a message holds the lengths of its parts."""
    for expression, call in _calls(_root(serialized)):
        old = call[2][0].decode()
        # A macro's own step is left alone: it appends to a list in place.
        if old in names and not call[1] and _dotted_name(call[3][0]) != _ACCUMULATOR:
            serialized = serialized.replace(
                expression, expression.replace(call[2][0], names[old].encode(), 1)
            )
    return serialized


def _root(serialized: bytes) -> list[bytes]:
    envelope = Envelope.FromString(serialized)
    if envelope.TypeName() != "cel.expr.ParsedExpr":
        raise UnknownSyntax
    return _message(envelope.value, {2, 3})[2]  # expr, source_info


def _calls(expressions: list[bytes]) -> Iterator[tuple[bytes, Message]]:
    """The outer ones first."""
    for expression in expressions:
        kind, node = _node(expression)
        if kind == _CALL:
            yield expression, node
        yield from _calls(_operands(kind, node))


def _operands(kind: int, node: Message) -> list[bytes]:
    if kind == _STRUCT:
        entries = [_message(data, {1, 2, 3, 4}) for data in node[2]]  # id, field_key, map_key, value
        return [part for entry in entries for part in entry[3] + entry[4]]
    return [part for number in _OPERAND_FIELDS.get(kind, ()) for part in node[number]]


def _names(expressions: list[bytes], bound: set[str]) -> Iterator[str]:
    for expression in expressions:
        kind, node = _node(expression)
        if name := _dotted_name(expression):
            if name.partition(".")[0] not in bound:
                yield name
        elif kind == _CALL and node[2] == [b"quote"] and list(map(_dotted_name, node[1])) == ["strings"]:
            yield from _names(node[3], bound)  # `strings` is a namespace here, and not a variable.
        elif kind == _COMPREHENSION:
            item, accumulator = node[1][0].decode(), node[3][0].decode()
            yield from _names(node[2] + node[4], bound)
            yield from _names(node[5] + node[6], bound | {item, accumulator})
            yield from _names(node[7], bound | {accumulator})
        else:
            yield from _names(_operands(kind, node), bound)


def _dotted_name(expression: bytes) -> str | None:
    kind, node = _node(expression)
    if kind == _IDENTIFIER:
        return str(node[1][0].decode())
    # A quoted field such as a.`b-c` can't be part of a name, so all of `a` counts.
    if kind == _SELECT and re.fullmatch(rb"[\w.]+", node[2][0]) and (operand := _dotted_name(node[1][0])):
        return f"{operand}.{node[2][0].decode()}"
    return None


def _node(expression: bytes) -> tuple[int, Message]:
    fields = _message(expression, {_ID, _CONSTANT, *_KNOWN_FIELDS})
    for kind in fields.keys() - {_ID}:
        return kind, {} if kind == _CONSTANT else _message(fields[kind][0], _KNOWN_FIELDS[kind])
    raise UnknownSyntax


def _message(data: bytes, known: set[int]) -> Message:
    fields: Message = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(data)):  # type: ignore[attr-defined]
        if field.field_number not in known:
            raise UnknownSyntax
        fields[field.field_number].append(field.data)
    return fields
