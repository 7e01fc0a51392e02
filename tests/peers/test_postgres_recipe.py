"""The postgres-role recipe, against a real Postgres and as an account that is no superuser."""

import hashlib
import re
import runpy
import secrets
from datetime import timedelta
from types import SimpleNamespace

import psycopg
import pytest
from psycopg import sql
from psycopg.conninfo import make_conninfo
from typer.testing import CliRunner

from bot.cli.app import app
from demo import services
from signoff.actions import Refused, TryAgain
from tests.peers.support import install_recipe
from tests.stack.admin_support import said
from tests.stack.test_action import effects
from tests.stack.test_grants import reaches
from tests.world import ROOT, buttons, until

pytestmark = pytest.mark.long

PASSWORD = "a-password-for-the-tests"
RECIPE = ROOT / "recipes/postgres-role"


class Cluster:
    """Roles belong to the whole server, so each name has a tag."""

    def __init__(self, url):
        self.url, self.tag = url, secrets.token_hex(4)
        self.account, self.role = f"signoff_{self.tag}", f"orders_read_{self.tag}"
        self.run(
            "create role {0}; create table orders as select 42 as total; grant select on orders to {0}",
            self.role,
        )
        set_up = re.findall(r"```sql\n(.*?)```", (RECIPE / "README.md").read_text(), re.DOTALL)[0]
        set_up = set_up.replace("signoff_grants", "{0}").replace("orders_read, orders_write", "{1}")
        self.run(set_up.replace("…", PASSWORD), self.account, self.role)
        self.login = self.add_login(f"ana.{self.tag}@example.com")

    def run(self, statement, *names):
        with psycopg.connect(self.url) as connection:
            cursor = connection.execute(sql.SQL(statement).format(*map(sql.Identifier, names)))
            return cursor.fetchall() if cursor.description else None

    def add_login(self, name, options=""):
        self.run(f"create role {{}} login {options} password '{PASSWORD}'", name)
        return name

    def add_role(self, name):
        self.run("create role {0}; grant {0} to {1} with admin option", name, self.account)
        return name

    def url_for(self, login):
        return make_conninfo(self.url, user=login, password=PASSWORD)

    def connect(self, login=None, *, set_role=False):
        session = psycopg.connect(self.url_for(login or self.login), autocommit=True)
        if set_role:
            session.execute(sql.SQL("set role {}").format(sql.Identifier(self.role)))
        return session

    def grants(self):
        """Each (role, member) of this test, apart from the account's own."""
        pairs = self.run("select pg_get_userbyid(roleid), pg_get_userbyid(member) from pg_auth_members")
        return {pair for pair in pairs if self.tag in "".join(pair) and pair[1] != self.account}


@pytest.fixture
def cluster(database_url):
    return Cluster(database_url)


@pytest.fixture
def tools(cluster, monkeypatch):
    return load_tools(cluster, monkeypatch)


def load_tools(cluster, monkeypatch):
    monkeypatch.setenv("ROLES_DATABASE_URL", cluster.url_for(cluster.account))
    return SimpleNamespace(**runpy.run_path(str(RECIPE / "tools.py")))


def grant(tools, login, role):
    tools.grant({"login": login, "role": role, "powers": ["none"]}, "an-operation")


def revoke(tools, login, role):
    tools.revoke({"login": login, "role": role, "powers": ["none"]}, "an-operation")


def reading(session):
    try:
        session.execute("select total from orders")
    except psycopg.errors.InsufficientPrivilege:
        return "denied"
    except psycopg.OperationalError:
        return "ended"
    return "reads"


async def install(world, cluster):
    folder = install_recipe(world, "postgres-role", "role")
    playbook = folder / "playbook.yml"
    playbook.write_text(playbook.read_text().replace("orders_read", cluster.role))
    world.env["ROLES_DATABASE_URL"] = cluster.url_for(cluster.account)
    await world.slack.user("UREQUESTER", email=cluster.login.capitalize())
    return folder


async def start(world, cluster):
    folder = await install(world, cluster)
    await world.start()
    return folder


async def asked(world, cluster, requester="UREQUESTER", **more):
    return await world.in_review("role", requester, **{"role": cluster.role, "reason": "A report"} | more)


def test_a_copy_passes_its_own_checks(tmp_path):
    world = SimpleNamespace(folder=tmp_path, playbook_folders=[])
    folder = str(install_recipe(world, "postgres-role", "role"))

    checked, tested = (CliRunner().invoke(app, ["playbook", verb, folder]) for verb in ("check", "test"))

    assert (checked.exit_code, tested.exit_code) == (0, 0), checked.output + tested.output
    assert "Note:" not in checked.output


async def test_a_session_that_set_the_role_reads_until_the_end_and_the_audit_names_the_code(world, cluster):
    folder = await start(world, cluster)
    # It is open all along, and must not pass for access that was there.
    with cluster.connect() as own:
        case = await asked(world, cluster)
        assert reading(own) == "denied"
        await case.approve()
        await reaches(case, "live")
        assert await effects(world) == ["attempted", "verified"]
        own.execute(f"set role {cluster.role}")
        assert (reading(own), cluster.grants()) == ("reads", {(cluster.role, cluster.login)})

        await case.skip(timedelta(minutes=61))

        await reaches(case, "ended", "verified")
        assert (reading(own), cluster.grants()) == ("ended", set())
    with cluster.connect() as later:
        assert reading(later) == "denied"
    digest = hashlib.sha256((folder / "tools.py").read_bytes()).hexdigest()
    assert digest in await said(world, "UADMIN", f"audit {case.number}")


async def test_it_is_not_verified_while_a_session_survives(world, cluster):
    await start(world, cluster)
    case = await asked(world, cluster)
    await case.approve()
    await reaches(case, "live")
    with cluster.connect(set_role=True) as own:
        cluster.run("revoke pg_signal_backend from {}", cluster.account)

        await case.skip(timedelta(minutes=61))

        await reaches(case, "ending", "refused")
        assert (reading(own), cluster.grants()) == ("reads", set())
        cluster.run("grant pg_signal_backend to {}", cluster.account)
        await case.skip(timedelta(minutes=6))
        await reaches(case, "ended", "verified")
        assert reading(own) == "ended"


async def test_a_role_that_was_held_is_never_revoked(world, cluster):
    cluster.run("grant {} to {}", cluster.role, cluster.login)
    await start(world, cluster)
    with cluster.connect(set_role=True) as own:
        case = await asked(world, cluster, duration="1s")

        await case.approve()

        await (await case.workflow()).result()
        await reaches(case, "kept")
        assert (reading(own), cluster.grants()) == ("reads", {(cluster.role, cluster.login)})


async def test_grants_with_another_reason_and_duration_end_with_the_later(world, cluster):
    await start(world, cluster)
    cases = []
    for more in ({}, {"duration": "3h", "reason": "It takes longer"}):
        cases.append(case := await asked(world, cluster, **more))
        await case.approve()
        await reaches(case, "live")
    short, long = cases
    with cluster.connect(set_role=True) as own:
        await short.skip(timedelta(hours=2))
        await reaches(short, "covered")
        assert reading(own) == "reads"

        await long.skip(timedelta(hours=4))

        await reaches(long, "ended", "verified")
        assert (reading(own), cluster.grants()) == ("ended", set())


async def test_people_get_a_case_each_and_only_for_a_login_of_their_own(world, cluster):
    await start(world, cluster)
    # The same name at another domain.
    await world.slack.user("UGUEST", email=cluster.login.replace("example.com", "example.org"))

    # In Slack, since the API's callers bring a key of their own.
    for user in ("UREQUESTER", "UGUEST"):
        await world.slack.command(user, "CGENERAL", "/signoff new role")
        await until(lambda user=user: world.slack.view(user), "the form")
        assert await world.fill(user, {"Role": cluster.role, "Reason": "A report"}) == {}
    own, guests = world.case("ROLE-1"), world.case("ROLE-2")

    offered = ["Approve" in buttons(await case.card()) for case in (own, guests)]
    assert offered == [True, False]


@pytest.mark.parametrize(
    "change",
    [
        "drop role {2}",
        "alter role {2} nologin",
        "revoke admin option for {0} from {1}",
        "revoke pg_signal_backend from {1}",
    ],
)
async def test_a_lost_login_or_privilege_is_refused_and_not_uncertain(world, cluster, change):
    await start(world, cluster)
    case = await asked(world, cluster)
    cluster.run(change, cluster.role, cluster.account, cluster.login)

    await case.approve()

    await case.reaches(status="failed", health="failed")
    assert (await effects(world), cluster.grants()) == (["attempted", "refused"], set())


async def test_a_role_that_gains_powers_during_the_review_is_reviewed_again(world, cluster):
    await start(world, cluster)
    case = await asked(world, cluster)
    cluster.run("grant pg_read_all_data to {}", cluster.role)

    await case.approve()

    await case.card(2, showing="pg_read_all_data")
    assert (cluster.role, cluster.login) not in cluster.grants()
    await case.approve(round=2)
    await case.reaches(status="approved", health="healthy")
    assert await effects(world) == ["attempted", "conflict", "attempted", "verified"]


async def test_a_database_that_is_down_gets_the_grant_when_it_is_back(world, tmp_path):
    async with services.postgres(tmp_path / "other", durable=False) as server:
        cluster = Cluster(server.url)
        await start(world, cluster)
        case = await asked(world, cluster)
        await server.stop()
        await case.approve()
        await case.card(showing="nothing has been sent yet")

        await server.start()

        await case.reaches(status="approved", health="healthy", round=1)
        assert cluster.grants() == {(cluster.role, cluster.login)}
    assert set(await effects(world)) == {"attempted", "unsent", "verified"}
    assert await world.rows("select from incidents") == []


@pytest.mark.parametrize(
    "name", ['a"; create role "b', "o'neil; --", "%s %(x)s 100%", "{} {0}", 'a", "postgres', "back\\slash É"]
)
def test_a_name_is_never_sql(cluster, tools, name):
    role, login = cluster.add_role(f"r{cluster.tag}{name}"), cluster.add_login(f"l{cluster.tag}{name}")
    roles = cluster.run("select rolname from pg_roles order by 1")

    grant(tools, login, role)
    grant(tools, login, role)

    assert cluster.grants() == {(role, login)}
    assert cluster.run("select rolname from pg_roles order by 1") == roles
    assert tools.describe_login(login)["roles"] == [role]
    revoke(tools, login, role)
    assert cluster.grants() == set()


@pytest.mark.parametrize("filler", ["x" * 54, "é" * 27])
def test_a_long_name_is_not_cut_to_another(cluster, tools, filler):
    """The names that exist are 63 bytes long."""
    login, role = cluster.add_login(f"l{cluster.tag}{filler}"), cluster.add_role(f"r{cluster.tag}{filler}")

    assert not tools.describe_login(f"{login}.org")["exists"]
    for names in ((f"{login}.org", role), (login, f"{role}_not")):
        with pytest.raises(Refused):
            grant(tools, *names)

    assert cluster.grants() == set()
    grant(tools, login, role)
    assert cluster.grants() == {(role, login)}


def test_powers_are_found_through_other_roles(cluster, tools):
    between, mighty = f"between_{cluster.tag}", f"mighty_{cluster.tag}"
    cluster.run(
        "create role {2} createrole; create role {1} noinherit in role {2}, pg_read_all_data role {0}",
        cluster.role,
        between,
        mighty,
    )

    assert tools.describe_role(cluster.role)["powers"] == ["createrole", "pg_read_all_data"]
    assert [tools.describe_role(name)["grantable"] for name in (cluster.role, mighty)] == [True, False]


def test_a_read_only_server_is_tried_again_and_a_bad_setting_is_refused(cluster, tools, monkeypatch):
    cluster.run("alter role {} set default_transaction_read_only = on", cluster.account)
    with pytest.raises(TryAgain):
        grant(tools, cluster.login, cluster.role)

    monkeypatch.setenv("ROLES_DATABASE_URL", "not a URL")
    with pytest.raises(Refused):
        grant(tools, cluster.login, cluster.role)
