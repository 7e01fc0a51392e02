import pytest

from signoff.cases.redaction import WITHHELD, Redactor, lacking
from signoff.playbook import policy
from signoff.playbook.load import PlaybookError
from tests.unit.playbook.samples import REFUND, SUPPORT, changed


def keeping(paths, playbook=REFUND, *more, audience="slack"):
    return changed(playbook, ("format: 1", f"format: 1\nkeep_from: {{{audience}: [{paths}]}}"), *more).spec


@pytest.mark.parametrize(
    ("playbook", "path", "message"),
    [
        (REFUND, "order.revision", "action.with.expected_revision: An approver must be shown"),
        (REFUND, "order", "An approver must be shown"),
        (REFUND, "request.order_id", "action.label: An approver must be shown"),
        (REFUND, "request.amount", "it is editable"),
        (REFUND, "request.reasn", "Did you mean 'reason'?"),
        (REFUND, "ordr.email", "Did you mean 'order'?"),
        (SUPPORT, "knowledge_base.articles.title", "draft.reply.without_model"),
    ],
)
def test_what_an_approver_needs_cannot_be_kept_from_slack(playbook, path, message):
    with pytest.raises(PlaybookError, match=message):
        keeping(path, playbook)


@pytest.mark.parametrize(
    "use", ["request['reason']", "[request].map(r, r.reason)[0]", "has(request.reason)", "size(request)"]
)
def test_a_roundabout_use_of_a_private_field_is_refused(use):
    with pytest.raises(PlaybookError, match=r"action\.label: An approver must be shown"):
        keeping("request.reason", REFUND, ("Refund order ${request.order_id}", f"${{{use}}}"))


def test_asking_for_one_field_is_no_use_of_another():
    spec = keeping("request.reason", REFUND, ("Refund order ${request.order_id}", "${has(request.order_id)}"))
    assert spec.keep_from.slack == ["request.reason"]


@pytest.mark.parametrize(
    ("order", "shown"),
    [
        ({"lines": [{"card": 12, "sku": "a"}]}, {"lines": [{"card": WITHHELD, "sku": "a"}]}),
        (
            {"lines": [{"card": "C-1234"}], "note": "on c-1234"},
            {"lines": [{"card": WITHHELD}], "note": f"on {WITHHELD}"},
        ),
        ({"lines": "card: 12"}, {"lines": WITHHELD}),
    ],
)
def test_a_field_goes_from_lists_and_from_text_that_repeats_it(order, shown):
    facts = {"order": order}
    assert Redactor(keeping("order.lines.card"), "slack", facts).facts(facts) == {"order": shown}


def test_a_rule_keeps_its_result_and_loses_the_figures():
    spec = keeping("order.refundable, order.age_days", audience="model")
    facts = {"request": {"amount": 20}, "order": {"refundable": 17, "age_days": 5}}
    facts["threshold"] = spec.thresholds.values
    judged = policy.evaluate(spec, facts)
    assert [
        (one.result, one.shown_value, one.shown_limit)
        for one in Redactor(spec, "model", facts).policy(judged).rules
    ] == [
        ("decline", "$20", WITHHELD),
        ("approve", WITHHELD, "at most 30"),
    ]
    assert Redactor(spec, "slack", facts).policy(judged) == judged


def test_a_misspelt_evidence_field_is_noticed():
    assert lacking(keeping("order.emial, order.phone"), {"order": {"email": "a", "phone": "1"}}) == [
        "order.emial"
    ]
