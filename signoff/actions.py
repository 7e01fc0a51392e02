"""What a playbook's Python action can raise to say that it had no effect. Reviewers see the message.

Any other exception leaves the outcome unknown, so the action is looked up.
"""


class Refused(Exception):
    """It was turned down, and will not take effect. The case fails, and an admin can reopen it."""


class Conflict(Exception):
    """What it was to change is no longer as the reviewer saw it. The case gets a new round."""


class TryAgain(Exception):
    """Nothing was done, so it is safe to send again. It is tried for six minutes, and then refused."""
