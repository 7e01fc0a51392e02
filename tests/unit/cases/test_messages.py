from bot.slack.sender.dispatch import senders
from signoff.cases.messages import Kind


def test_every_kind_of_message_has_a_sender():
    assert set(senders(None)) == set(Kind)
