"""The part of the promises' machine that plays the action, its destination and the admin who is asked."""

from collections import Counter

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from signoff.cases import effects, settle
from tests.unit.cases.payments import OUTCOMES

READS = ["well", "well", "well", "behind", "down"]
FATES = st.lists(st.tuples(st.sampled_from(list(OUTCOMES)), st.sampled_from(READS)), min_size=1)
WELL = [("ok", "well")]
# Seeded by Hypothesis, whose own draws favour the first choices too much to reach every reply.
CHANCE = st.randoms(use_true_random=True)
reached = Counter()


class Acting(RuleBasedStateMachine):
    """`misjudged` are the operations that an admin wrote off though they were under way."""

    @rule(status=st.sampled_from(["paid", "failed"]))
    def the_destination_gets_on_with_it(self, status):
        self.payments.move(["pending"], status)
        self.payments.move(["on_its_way"], "pending")

    @rule(fates=FATES, timers=st.integers(1, 25))
    def the_action_is_watched(self, fates, timers):
        for number in range(timers):
            if self.file.case.status == "acting" and (wake_at := settle.position(self.file).wake_at):
                self.file.now = max(self.file.now, wake_at)
            self.work(2, [fates[number % len(fates)]])

    @rule(hasty=st.booleans())
    def an_admin_answers_and_reopens(self, hasty):
        """A careful one stops what is under way. A hasty one's mistake shows before the next send."""
        operation, payments = self.file.operation, self.payments
        if operation is None:
            return
        if operation.effect == "unknown":
            happened = operation.id in payments.ids("paid")
            if hasty and operation.seen in ("not_found", "something_else", "inconclusive"):
                shows_pending = payments.kind in ("by_id", "all")
                payments.move(["on_its_way", "pending"], "pending" if shows_pending else "paid")
                self.misjudged.add(operation.id)
            else:
                payments.move(["on_its_way", "pending"], "failed")
            self.submit("resolve", "UADMIN", operation_id=operation.id, happened=happened)
        self.submit("retry", "UADMIN")
        self.work(3, WELL)

    @rule(chance=CHANCE)
    def the_action_is_tried_again_and_again(self, chance):
        """Single rules would seldom get as far as a second operation."""
        for _ in range(4):
            fates = [(chance.choice(list(OUTCOMES)), chance.choice(READS)) for _ in range(3)]
            self.everyone_approves_and_one_may_then_leave(None, fates)
            self.the_action_is_watched(fates, chance.choice([1, 8]))
            if status := chance.choice(["paid", "failed", "failed", None]):
                self.the_destination_gets_on_with_it(status)
            self.the_action_is_watched(fates, 20)
            self.an_admin_answers_and_reopens(chance.choice([True, False]))

    def act(self, fate, reads):
        """As `activities.act` does it."""
        file, operation = self.file, self.file.operation
        if operation and operation.unresolved:
            looked_up = self.look_up(operation, reads)
            if not effects.may_resend(file, operation, looked_up.seen):
                effects.observe(file, operation, None, looked_up)
                return
            assert file.spec.action.deduplicates
            effects.note_resend(file, operation)
            reached["resent"] += 1
        else:
            if file.live_round and self.an_earlier_one_is_in_the_way("down" if reads == "down" else "well"):
                return
            settle.settle(file)
            operation = effects.begin(file, self.standings())
            if operation is None:
                return
            self.check_first_send(operation)
        sent = self.payments.send(operation, fate)
        reached[f"reply {sent.reply}"] += 1
        looked_up = None if effects.is_final(operation, sent) else self.look_up(operation, reads)
        effects.observe(file, operation, sent, looked_up)

    def an_earlier_one_is_in_the_way(self, reads):
        for operation in effects.written_off(self.file.changes.operations.values()):
            looked_up = self.look_up(operation, reads)
            if effects.stands_in_the_way(operation, looked_up.seen):
                if looked_up.seen != "unreadable":
                    effects.return_to_earlier(self.file, operation, looked_up)
                return True
        return False

    def look_up(self, operation, reads):
        looked_up = self.payments.look_up(self.file.spec.action, operation, reads)
        reached[f"seen {looked_up.seen}"] += 1
        return looked_up

    @invariant()
    def the_action_takes_effect_at_most_once_and_the_case_tells_the_truth(self):
        case, operation, payments = self.file.case, self.file.operation, self.payments
        assert len(payments.live) <= 1
        live = set(payments.live) - self.misjudged
        for one in self.file.changes.operations.values():
            if one.effect in ("verified", "vouched"):
                assert one.id in payments.ids("paid")
            elif one.effect == "unverified":
                assert one.id in payments.accepted
            elif one.effect == "pending":
                assert one.id in (*payments.accepted, *payments.ids("pending", "paid", "failed"))
            elif one.effect in ("unsent", "refused", "conflict", "failed", "absent"):
                assert one.id not in live
        if case.status == "approved":
            assert operation.effect in ("verified", "vouched", "unverified")
        elif case.status != "acting":
            assert not live
        if operation and operation.unresolved:
            assert case.status == "acting" and not case.closed_at
