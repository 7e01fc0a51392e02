import pytest

from tests.groups import Groups, grant_playbook


@pytest.fixture
async def groups(world):
    groups = await world.stack.enter_async_context(Groups())
    world.playbook, world.env["GROUPS_URL"] = grant_playbook(), groups.url
    return groups
