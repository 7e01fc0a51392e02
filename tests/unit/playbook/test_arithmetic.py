from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.playbook.expressions import evaluate, whole
from signoff.playbook.values import NotPlain, as_text, plain

FACTS = {
    "price": 19.99,
    "total": 100.1,
    "hundred": 100,
    "id": 1234567890123,
    "filed": "2020-01-01T00:00:00Z",
    "small": [1, 2, 3],
    "page": {"rows": [{"n": n, "tags": [1, 2]} for n in range(12_000)]},
}
CENTS = st.integers(0, 10**12)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("price * 100", 1999),
        ("int(price * 100)", 1999),
        ("total - hundred", 0.1),
        ("0.1 + 0.2 == 0.3", True),
        ("small.map(x, x * 0.1)", [0.1, 0.2, 0.3]),
        ("hundred / 3 * 3", 100),
        ("hundred % 7", 2),
        ("1 / 2", 0),
        ("hundred / 0", None),
        ("hundred / (hundred - 100) > 1", True),
        ("9223372036854775807 + 1", None),
        ("string(id) + string(true) + string(7)", "1234567890123true7"),
        ("'_+_' + 'string'", "_+_string"),
        ("small + [4]", [1, 2, 3, 4]),
        ("string(timestamp(filed) + duration('1h'))", "2020-01-01T01:00:00Z"),
        ("timestamp(filed) - timestamp('2019-12-31T23:59:00Z')", 60),
        ("round(2.5)", 3),
        ("round(-2.5)", -3),
        ("round(2.675, 2)", 2.68),
        ("round(hundred / 3, 2)", 33.33),
        ("minor_units(price, 'usd')", 1999),
        ("minor_units(hundred, 'JPY')", 100),
        ("minor_units(hundred, 'HUF')", 10000),
        ("minor_units(0.125, 'KWD')", 125),
        ("minor_units(0.10000000000002274, 'USD')", 10),
        ("minor_units(hundred, 2)", 10000),
        ("minor_units(price, 'JPY')", None),
        ("minor_units(hundred / 3, 'USD')", None),
        ("minor_units(hundred, 'ISK')", None),
        ("minor_units(hundred, 'dollars')", None),
        ("minor_units('12', 'USD')", None),
        ("page.rows.filter(r, r.n == 11999).map(r, r.n + 1)", [12000]),
        ("size(page.rows.filter(r, r.tags.exists(t, t > 1)))", 12000),
        ("page.rows.exists(r, r.n == 11999)", True),
        ("page.rows.all(r, r.n < 11999)", False),
    ],
)
def test_an_expression_gives(source, value):
    assert evaluate(f"${{{source}}}", FACTS) == value


def test_past_the_steps_that_cel_allows_a_value_is_unknown_and_the_cause_is_named():
    expression = whole("${page.rows.exists_one(r, r.n == 5)}")
    assert expression.value(FACTS) is None
    with pytest.raises(NotPlain, match="over 10,000 steps"):
        expression.value_or_fault(FACTS)


def test_a_tools_residue_is_dropped_and_a_long_number_is_kept():
    assert plain([0.1 + 0.2, 19.99 * 100, 1700000000.123456, 1 / 3]) == [0.3, 1999, 1700000000.123456, 1 / 3]


@settings(derandomize=True, database=None, max_examples=200)
@given(CENTS, CENTS)
def test_sums_of_amounts_are_exact(one, other):
    facts = {"a": one / 100, "b": other / 100}
    assert Decimal(as_text(evaluate("${a - b}", facts))) * 100 == one - other
    assert evaluate("${minor_units(a + b, 'USD')}", facts) == one + other
    assert evaluate("${int(a * 100)}", facts) == one
