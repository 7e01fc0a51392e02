"""Holds a playbook's actions, and lets them run again. Requests and reviews go on meanwhile."""

from dataclasses import dataclass

from bot.services import access
from bot.services.admin.inputs import Refused, checked_reason, playbook_called
from bot.services.context import Signoff
from signoff.store import events, policies, restores

CONSEQUENCES = {
    True: "Requests and reviews go on, but no approved action is sent until it is resumed.",
    False: "The approved actions that were held are checked again, and then sent.",
}


@dataclass(frozen=True)
class Proposal:
    """`last` is the latest pause or end of one. The change counts only while that stays so."""

    playbook: str
    paused: bool
    last: policies.Logged | None

    @property
    def after(self) -> int:
        return self.last.id if self.last else 0


async def propose(signoff: Signoff, actor: str, name: str, paused: bool) -> Proposal:
    await access.require(signoff, actor, "pause")
    name = playbook_called(signoff, name).name
    state = (await policies.states(signoff.database))[name]
    if not (paused or state.paused) and await restores.is_unreconciled(signoff.database):
        raise Refused("The database was restored, which holds all actions. Run `signoff reconcile`.")
    _check(state, paused)
    return Proposal(name, paused, await policies.last_pause(signoff.database, name))


async def set_paused(
    signoff: Signoff, id: str, actor: str, name: str, paused: bool, after: int, reason: str
) -> None:
    await access.require(signoff, actor, "pause")
    name, data = playbook_called(signoff, name).name, {"reason": checked_reason(reason)}
    async with signoff.database.transaction() as connection:
        state = await policies.lock(connection, name)
        if await policies.confirmed(connection, id) is not None:
            return
        _check(state, paused)
        last = await policies.last_pause(connection, name)
        if last and last.id != after:
            raise Refused(f"The actions of {name} were paused and resumed meanwhile. Start again.")
        await policies.set_paused(connection, name, paused)
        await policies.confirm(connection, id, state.policy_version)
        kind = "playbook_paused" if paused else "playbook_resumed"
        await events.add(connection, kind, playbook=name, actor=actor, data=data)


def outcome(name: str, paused: bool) -> str:
    return f"The actions of {name} {'are paused' if paused else 'run again'}."


def _check(state: policies.State, paused: bool) -> None:
    if state.paused == paused:
        raise Refused(f"The actions of {state.playbook} are {'already' if paused else 'not'} paused.")
