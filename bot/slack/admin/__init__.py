"""The commands, buttons and forms of admins and auditors."""

from bot.slack.admin import changes, reports
from bot.slack.interaction import explaining

ACTIONS = {name: explaining(handler) for name, handler in (changes.ACTIONS | reports.ACTIONS).items()}
FORMS = {name: explaining(handler) for name, handler in changes.FORMS.items()}
