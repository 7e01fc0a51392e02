"""What tests and the web page do to the workspace, in Python or over HTTP."""

from demo.slacksim.control.admin import Admin
from demo.slacksim.control.clicking import Clicking
from demo.slacksim.control.modals import Modals
from demo.slacksim.control.talking import Talking


class Control(Talking, Clicking, Modals, Admin):
    """Each public method is also served at /control/NAME."""
