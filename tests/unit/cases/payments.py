"""A destination in memory, which keeps its own record of what became of each operation."""

from signoff.cases import destination
from signoff.cases.operations import LookedUp, Sent

# What the sender hears, and what the destination has.
OUTCOMES = {
    "ok": ("accepted", "paid"),
    "slow": ("accepted", "pending"),
    "lie": ("accepted", None),
    "lost_request": ("silence", None),
    "lost_reply": ("silence", "paid"),
    "slow_and_lost_reply": ("silence", "pending"),
    "late": ("silence", "on_its_way"),
    "refused": ("refused", None),
    "conflict": ("conflict", None),
    "unreachable": ("unreachable", None),
    "unsendable": ("unsendable", None),
}
_STATUS = {"delivered_when": "${found.status == 'paid'}", "failed_when": "${found.status == 'failed'}"}
_SEARCH = {"http": "shop", "get": "/refunds?operation=${operation_id}"}
LOOK_UPS = {
    "by_id": {"look_up": {"http": "shop", "get": "/refunds/${operation_id}"}} | _STATUS,
    "order": {"look_up": {"http": "shop", "get": "/orders/${action.order_id}"}} | _STATUS,
    "search": {"look_up": _SEARCH},
    "all": {"look_up": _SEARCH, "delivered_when": "${found.data.all(one, one.status == 'paid')}"},
    "python": {"look_up": {"python": "tools.is_paid"}},
    "none": {},
}


class Payments:
    def __init__(self, look_up, deduplicates):
        self.kind, self.deduplicates = look_up, deduplicates
        self.refunds, self.accepted = [], set()

    def ids(self, *statuses):
        return [one["id"] for one in self.refunds if one["status"] in statuses]

    @property
    def live(self):
        """What has taken effect, or still may."""
        return self.ids("paid", "pending", "on_its_way")

    def move(self, old, new):
        for refund in self.refunds:
            if refund["status"] in old:
                refund["status"] = new

    def send(self, operation, fate):
        reply, status = OUTCOMES[fate]
        known = [one for one in self.refunds if one["id"] == operation.id]
        if status and not (self.deduplicates and known):
            self.refunds.append({"id": operation.id, "status": status})
        elif status and known[0]["status"] == "on_its_way":
            known[0]["status"] = status
        if reply == "accepted":
            self.accepted.add(operation.id)
        return Sent(reply, fate)

    def look_up(self, action, operation, reads):
        """`reads` is "well", "behind" its writes, or "down"."""
        if action.look_up and reads == "down":
            return LookedUp("unreadable")
        shown = [
            one
            for one in self.refunds
            if one["status"] != "on_its_way" and not (reads == "behind" and one["id"] == operation.id)
        ]
        return LookedUp(destination.read_answer(action, operation, self._answer(operation.id, shown)))

    def _answer(self, id, shown):
        own = [one for one in shown if one["id"] == id]
        paid = [one for one in own if one["status"] == "paid"]
        finished = [one["status"] for one in shown if one["status"] != "pending"]
        return {
            "by_id": own[-1] if own else None,
            "order": {"id": "A1", "status": finished[-1] if finished else None},
            "search": {"query": id, "data": paid, "has_more": False},
            "all": {"object": "list", "data": own, "has_more": False},
            "python": bool(paid),
            "none": None,
        }[self.kind]
