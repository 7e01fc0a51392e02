"""Reading what people type."""

import pytest

from bot.slack import intents
from bot.slack.intents import normalise, readable
from signoff.playbook.load import load_all
from tests.world import ROOT

PLAYBOOKS = load_all([ROOT / "playbooks/loan", ROOT / "playbooks/support"])
OTHER = PLAYBOOKS["support"].spec.prefix


def intent(text):
    return intents.read(normalise(text), PLAYBOOKS.values())


@pytest.mark.parametrize(
    ("delivered", "typed"),
    [
        ("*status*\u00a0`LOAN-142`", "status LOAN-142"),
        ("_*policy set*_ loan home_improvement max_dti=2*3", "policy set loan home_improvement max_dti=2*3"),
        ("LOAN-<tel:5550142|5550142>", "LOAN-5550142"),
        (
            "<mailto:a_b@example.com|a_b@example.com> <https://example.com>",
            "a_b@example.com https://example.com",
        ),
        ("away <@U1|ana> “it’s” &lt;5 &amp;lt;", 'away <@U1> "it\'s" <5 &lt;'),
    ],
)
def test_normalise_undoes_slack(delivered, typed):
    assert normalise(delivered) == typed


def test_an_answer_keeps_its_words_lines_and_addresses():
    delivered = "*Paid* &amp; done\n<https://example.com/?a=1&amp;copy=2|proof>"
    delivered += " <http://a.example|a.example> <tel:1|1>"
    assert readable(delivered) == "*Paid* & done\nproof (https://example.com/?a=1&copy=2) a.example 1"


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("<@UBOT> status LOAN-142", ["LOAN-142"]),
        ("<@UBOT>\u00a0STATUS *loan-0142*?", ["LOAN-142"]),
        ("what’s up with loan #142", ["LOAN-142"]),
        ("where is loan 142", ["LOAN-142"]),
        ("LOAN–142", ["LOAN-142"]),
        ("where is <tel:142|142>", ["LOAN-142", f"{OTHER}-142"]),
        ("142", ["LOAN-142", f"{OTHER}-142"]),
        ("status GONE-3", ["GONE-3"]),
        ("any news on my loan?", []),
        ("any news on my $5000 loan?", []),
        ("has my loan been approved?", []),
        ("I want to know where my loan is", []),
        ("I want to withdraw my loan", []),
        ("I need an update on my loan", []),
        ("did my loan get approved", []),
        ("has my loan been approved yet", []),
        ("still waiting on my loan", []),
        ("who's reviewing my access request", []),
        ("can I get an ETA on my loan", []),
        ("I need LOAN-2 by Friday", ["LOAN-2"]),
        ("I filed a loan 2 days ago, any news?", []),
        ("any news on my 3 loans?", []),
        ("any news on my loan for 25000?", []),
        ("I asked for 25000, any news?", []),
        ("status loan 2", ["LOAN-2"]),
        ("is loan 2 approved?", ["LOAN-2"]),
        ("status of 142 please", ["LOAN-142", f"{OTHER}-142"]),
    ],
)
def test_questions_about_status(text, numbers):
    assert (intent(text).kind, intent(text).numbers) == ("status", numbers)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("I need a loan of 5000 for APP-12", "new"),
        ("new loan 5000", "new"),
        ("loan for clean, $12,000, to update the kitchen", "new"),
        ("Please approve LOAN-1", "decide"),
        ("LGTM", "decide"),
        ("", "help"),
        ("thanks!", "thanks"),
        ("Okay, thank you so much :+1:", "thanks"),
        ("will do", "thanks"),
        ("yes", "unclear"),
        ("no, thanks", "unclear"),
        ("ok, it was 500", "unclear"),
        ("what's waiting for me?", "queue"),
        ("what do I need to review?", "queue"),
        ("decline threshold for this one?", "unclear"),
        ("approve this one?", "decide"),
        ("can you approve it for me?", "decide"),
        ("I need a loan to pay off my loan that is pending", "new"),
        ("I need a new loan like LOAN-2", "new"),
        ("bananas", "unclear"),
        ("how do loans work?", "unclear"),
    ],
)
def test_other_wishes(text, kind):
    assert intent(text).kind == kind


@pytest.mark.parametrize(
    "text",
    ["In progress", "It is still pending", "Where I live has no post office", "Is the 2025 payslip enough?"],
)
def test_an_answer_is_not_taken_for_a_question_about_status(text):
    assert not intent(text).only_status
