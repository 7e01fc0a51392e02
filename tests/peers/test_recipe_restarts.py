"""Grants end, in real time, after Signoff, Temporal and Postgres were all killed and started again."""

import signal
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from demo import services
from demo.process import answers, free_port
from tests.peers.test_okta_recipe import PEOPLE, TOKEN, set_up_okta
from tests.peers.test_postgres_recipe import Cluster, asked, install, reading
from tests.stack.test_grants import reaches
from tests.world import World, until

pytestmark = pytest.mark.long

DURATION = "15s"


class Everything:
    """Signoff as a process, with a Temporal and a Postgres that keep their data on disk."""

    async def prepare(self, stack, folder, monkeypatch):
        self.folder, self.port = folder, free_port()
        self.postgres = await stack.enter_async_context(services.postgres(folder))
        self.temporal_stack = await stack.enter_async_context(AsyncExitStack())
        await self.start_temporal()
        self.world = World(stack, self.postgres.url, self.temporal.address, folder, monkeypatch)
        await self.world.prepare()
        return self

    async def start_temporal(self):
        server = services.temporal(self.folder, port=self.port)
        self.temporal = await self.temporal_stack.enter_async_context(server)

    async def start_signoff(self):
        world = self.world
        await world.configure()
        self.signoff = await world.spawn("serve")
        await until(lambda: answers(f"{world.api_url}/readyz"), "Signoff")
        await until(lambda: world.sim.connected, "the socket")

    @asynccontextmanager
    async def restart(self):
        """The block runs when the servers are back, and Signoff is not yet."""
        await self.world.quiet()
        self.signoff.kill()
        await self.signoff.wait()
        self.temporal.child.process.kill()
        await self.temporal_stack.aclose()
        self.postgres.child.process.send_signal(signal.SIGQUIT)  # No checkpoint, as in a crash.
        await self.postgres.stop()
        await self.postgres.start()
        await self.start_temporal()
        yield
        await self.start_signoff()


@pytest.fixture
async def everything(tmp_path, monkeypatch):
    async with AsyncExitStack() as stack:
        yield await Everything().prepare(stack, tmp_path, monkeypatch)


async def ends_and_not_early(case):
    await reaches(case, "ended", "verified")
    query = "select closed_at >= ends_at as in_time from cases join grants on case_id = id"
    assert await case.world.rows(query) == [{"in_time": True}]


async def test_an_okta_membership_ends(everything):
    world = everything.world
    world.env["OKTA_TOKEN"] = TOKEN
    okta = await set_up_okta(world)
    okta.pagerduty.put_on_call(PEOPLE["UMEMBER"])
    await everything.start_signoff()
    case = await world.file("okta", "UMEMBER", group="production", duration=DURATION, reason="An incident")
    await case.reaches(status="approved", decided_by="policy")

    async with everything.restart():
        assert await okta.members() == ["00uMember"]

    await ends_and_not_early(case)
    assert (await okta.members(), [one.method for one in okta.wire.writes]) == ([], ["PUT", "DELETE"])


async def test_a_postgres_role_ends_with_the_session_that_set_it(everything):
    # The roles are on Signoff's own server, so that they are restarted too.
    world, cluster = everything.world, Cluster(everything.postgres.url)
    await install(world, cluster)
    await everything.start_signoff()
    case = await asked(world, cluster, duration=DURATION)
    await case.approve()
    await reaches(case, "live")

    async with everything.restart():
        own = world.stack.enter_context(cluster.connect(set_role=True))
        assert reading(own) == "reads"

    await ends_and_not_early(case)
    assert (reading(own), cluster.grants()) == ("ended", set())
