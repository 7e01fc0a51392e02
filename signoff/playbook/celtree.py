"""Finds the names that a CEL expression uses, by walking its syntax tree.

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


class UnknownSyntax(ValueError):
    """Privacy rests on the names, so no part of a tree may be skipped."""


def free_names(serialized: bytes) -> set[str]:
    """Each variable with the fields that are selected from it. `a.b[0].c` uses all of "a.b"."""
    envelope = Envelope.FromString(serialized)
    if envelope.TypeName() != "cel.expr.ParsedExpr":
        raise UnknownSyntax
    return set(_names(_message(envelope.value, {2, 3})[2], set()))  # expr, source_info


def _names(expressions: list[bytes], bound: set[str]) -> Iterator[str]:
    for expression in expressions:
        kind, node = _node(expression)
        if name := _dotted_name(expression):
            if name.partition(".")[0] not in bound:
                yield name
        elif kind in (_SELECT, _LIST):
            yield from _names(node[1], bound)
        elif kind == _CALL:
            # In strings.quote(x), `strings` is a namespace and not a variable.
            namespaced = node[2] == [b"quote"] and list(map(_dotted_name, node[1])) == ["strings"]
            yield from _names(node[3] if namespaced else node[1] + node[3], bound)
        elif kind == _STRUCT:
            for entry in (_message(data, {1, 2, 3, 4}) for data in node[2]):  # id, field_key, map_key, value
                yield from _names(entry[3] + entry[4], bound)
        elif kind == _COMPREHENSION:
            item, accumulator = node[1][0].decode(), node[3][0].decode()
            yield from _names(node[2] + node[4], bound)
            yield from _names(node[5] + node[6], bound | {item, accumulator})
            yield from _names(node[7], bound | {accumulator})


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
