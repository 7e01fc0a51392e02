"""Which values an expression uses. What `keep_from` withholds rests on this."""

import pytest
from cel_expr_python import cel
from cel_expr_python.ext import ext_optional

from signoff.playbook import expressions
from signoff.playbook.celtree import UnknownSyntax, free_names
from signoff.playbook.expressions import ExpressionError, references


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("a.b.c > 1 ? d : -(e).f", "a.b.c d e.f"),
        ("'a.b has(c.d)' + e // f.g\n", "e"),
        ("a.b.startsWith(c.d) && size(e) > 0", "a.b c.d e"),
        ("[a.b, {c.d: e.f}]", "a.b c.d e.f"),
        ("google.protobuf.StringValue{value: a.b}", "a.b"),
        ("type(a.b) in [int, null_type, google.protobuf.Timestamp]", "a.b"),
        ("strings.quote(a.b) + strings.c", "a.b strings.c"),
        # An index can reach any part of what it is applied to.
        ("a['b']", "a"),
        ("a.b[c.d].e", "a.b c.d"),
        ("a.`b-c`.d", "a"),
        ("dyn(a).b", "a"),
        ("(a.b ? c : d).e", "a.b c d"),
        ("has(a.b)", "a.b"),
        ("has( a.b.c )", "a.b.c"),
        ("has(a.b[0].c)", "a.b"),
        ("'b' in a", "a"),
        # A comprehension's variable hides a name inside the loop, and nowhere else.
        ("a.b.all(x, has(x.c) && x.c > d.e)", "a.b d.e"),
        ("a.b.exists(a, a.c)", "a.b"),
        ("a.exists_one(x, x.b) && x.c", "a x.c"),
        ("a.map(x, x.b > c, x.d + e)", "a c e"),
        ("a.filter(x, x.b.all(y, y > x.c) && y.d)", "a y.d"),
        ("[a].map(x, x.b)", "a"),
    ],
)
def test_the_names_in_an_expression(source, names):
    assert references(f"${{{source}}}") == set(names.split())


@pytest.mark.parametrize("source", ["nope(a.b)", "a.nope()", "1 + 'a'", "a.all(b, .b.c)"])
def test_what_can_never_be_evaluated_is_refused(source):
    with pytest.raises(ExpressionError, match="not valid CEL"):
        references(f"${{{source}}}")


def test_a_tree_of_an_unknown_form_is_refused():
    optional = cel.NewEnv(extensions=[ext_optional.ExtOptional()])
    for program in (optional.compile("[?a.b]", disable_check=True), optional.compile("1")):
        with pytest.raises(UnknownSyntax):
            free_names(program.serialize())


def test_a_name_that_the_walk_misses_refuses_the_expression(monkeypatch):
    monkeypatch.setattr(expressions, "free_names", lambda tree: {"order.seen"})
    with pytest.raises(ExpressionError, match=r"order\.missed"):
        references("${order.seen + order.missed}")
