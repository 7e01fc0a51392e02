"""The table of words for an operation's effects."""

from typing import get_args

from bot.services.effect_words import EFFECTS
from signoff.cases.operations import Effect


def test_every_effect_has_words():
    assert set(EFFECTS) == set(get_args(Effect))
