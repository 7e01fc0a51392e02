"""Reads, grants and revokes Postgres roles, as the account in ROLES_DATABASE_URL.

A session that ran SET ROLE keeps the role after a REVOKE, and Postgres doesn't show which sessions did. So a
grant has a row in signoff_open_grants, which goes only when every session that could have has ended.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict

import psycopg
from psycopg import errors, sql
from psycopg.rows import TupleRow

from signoff.actions import Conflict, Refused, TryAgain

Connection = psycopg.Connection[TupleRow]

SESSIONS_END_WITHIN_SECONDS = 5

# Names are compared as text. As Postgres's `name`, one over 63 bytes would be cut, and could be another's.
LOGIN = """
    select array(
        select distinct pg_get_userbyid(roleid)::text from pg_auth_members where member = login.oid order by 1
    )
    from pg_roles login where rolname::text = %s and rolcanlogin
"""
# A member can SET ROLE to each role that this one is in, so their powers count too.
ROLE = """
    select pg_has_role(role.oid, 'member with admin option'), array(
        with recursive reached(oid) as (
            select role.oid union select roleid from pg_auth_members join reached on member = reached.oid
        )
        select distinct power from reached join pg_roles using (oid), lateral (values
            ('superuser', rolsuper), ('createrole', rolcreaterole), ('createdb', rolcreatedb),
            ('replication', rolreplication), ('bypassrls', rolbypassrls),
            (rolname::text, starts_with(rolname, 'pg_'))
        ) as powers(power, held)
        where held order by 1
    )
    from pg_roles role where rolname::text = %s
"""
CAN_REVOKE = """
    select pg_has_role('pg_signal_backend', %s) and to_regclass('signoff_open_grants') is not null
"""
MEMBERSHIP = """
    from pg_auth_members join pg_roles r on r.oid = roleid join pg_roles l on l.oid = member
    where l.rolname::text = %(login)s and r.rolname::text = %(role)s
"""
OPEN_GRANT = "from signoff_open_grants where login = %(login)s and role = %(role)s"
OPEN = f"""
    insert into signoff_open_grants (login, role, login_id, role_id)
    select %(login)s, %(role)s, member, roleid {MEMBERSHIP} on conflict do nothing
"""
# By id, since either may have been renamed.
GRANTED = f"""
    select pg_get_userbyid(roleid), pg_get_userbyid(member), pg_get_userbyid(grantor) from pg_auth_members
    where (member, roleid) in (select login_id::oid, role_id::oid {OPEN_GRANT})
"""
# The login's own, even if it was dropped, and those of logins that can become it. Superusers need no grant.
END_SESSIONS = """
    select pid, pg_terminate_backend(pid) from pg_stat_activity left join pg_roles on oid = usesysid
    where pid <> pg_backend_pid() and rolsuper is not true
        and (usesysid = %(id)s::oid or pg_has_role(usesysid, %(id)s::oid, %(become)s))
"""


class Login(TypedDict):
    name: str
    exists: bool
    roles: list[str]


class Role(TypedDict):
    exists: bool
    grantable: bool
    revocable: bool
    powers: list[str]


class Access(TypedDict):
    member: bool
    sessions_to_end: bool


class Grant(TypedDict):
    login: str
    role: str
    powers: list[str]


def describe_login(name: str | None) -> Login:
    if not name:
        raise LookupError("The requester has no email in Slack, or none that gives a login.")
    with _connect() as connection:
        return _login(connection, name)


def describe_role(name: str) -> Role:
    with _connect() as connection:
        return _role(connection, name)


def describe_access(login: str, role: str) -> Access:
    with _connect() as connection:
        return _access(connection, {"login": login, "role": role})


def grant(action: Grant, operation_id: str) -> None:
    with _writing() as connection, connection.transaction():
        _grant(connection, action)


def revoke(action: Grant, operation_id: str) -> None:
    """Goes on from wherever an earlier call stopped. After one that finished, it does nothing."""
    names = {"login": action["login"], "role": action["role"]}
    with _writing() as connection:
        # Committed first, or a new session could still SET ROLE.
        with connection.transaction():
            connection.execute(OPEN, names)
            if granted := connection.execute(GRANTED, names).fetchone():
                connection.execute(sql.SQL("revoke {} from {}").format(*map(sql.Identifier, granted[:2])))
        # From Postgres 16, an account revokes only its own grant.
        if others := [grantor for _, _, grantor in connection.execute(GRANTED, names)]:
            raise Refused(f"{action['role']} was also granted by {', '.join(others)}, who must revoke it.")
        if row := connection.execute(f"select login_id::oid {OPEN_GRANT}", names).fetchone():
            _end_sessions(connection, row[0])
            connection.execute(f"delete {OPEN_GRANT}", names)


@contextmanager
def _writing() -> Iterator[Connection]:
    try:
        connection = _connect()
    except (LookupError, psycopg.ProgrammingError):
        raise Refused("ROLES_DATABASE_URL is not set to a Postgres URL.") from None
    except psycopg.OperationalError as error:
        raise TryAgain(f"Postgres can't be reached: {error}") from None
    # Any other error, such as a connection that breaks in the commit, leaves it to the look-up.
    try:
        with connection:
            connection.execute("set lock_timeout = '5s'")
            yield connection
    except (errors.InsufficientPrivilege, errors.UndefinedObject, errors.InvalidGrantOperation) as error:
        raise Refused(f"Postgres refused: {error.diag.message_primary}") from None
    except (errors.LockNotAvailable, errors.ReadOnlySqlTransaction) as error:
        raise TryAgain(f"Postgres can't do it now: {error.diag.message_primary}") from None


def _grant(connection: Connection, action: Grant) -> None:
    login, role = action["login"], action["role"]
    names = {"login": login, "role": role}
    if not _login(connection, login)["exists"]:
        raise Refused(f"There is no login {login}.")
    now = _role(connection, role)
    if not now["exists"]:
        raise Refused(f"There is no role {role}.")
    if now["powers"] != action["powers"]:
        raise Conflict(f"The special powers of {role} are now: {', '.join(now['powers'])}.")
    if not now["revocable"]:
        raise Refused("It could not be taken back: that needs pg_signal_backend and signoff_open_grants.")
    access = _access(connection, names)
    if access["member"]:
        return  # From Postgres 16, a second grantor's grant would outlive the first.
    if access["sessions_to_end"]:
        # Signoff may have taken this for access that was there before, and would then never revoke.
        raise Refused(f"An earlier grant of {role} to {login} is still in signoff_open_grants.")
    connection.execute(sql.SQL("grant {} to {}").format(sql.Identifier(role), sql.Identifier(login)))
    connection.execute(OPEN, names)


def _end_sessions(connection: Connection, login_id: int) -> None:
    with connection.transaction():
        connection.execute("set local role pg_signal_backend")  # The account inherits nothing.
        signalled = connection.execute(END_SESSIONS, {"id": login_id, "become": _become(connection)})
        pids = [pid for pid, _ in signalled]
    deadline = time.monotonic() + SESSIONS_END_WITHIN_SECONDS
    while connection.execute("select pid from pg_stat_activity where pid = any(%s)", [pids]).fetchone():
        if time.monotonic() > deadline:
            raise TimeoutError("The role is revoked, but a session that may hold it has not ended yet.")
        time.sleep(0.05)


def _become(connection: Connection) -> str:
    """What pg_has_role calls the right to SET ROLE."""
    return "set" if connection.info.server_version >= 160000 else "member"


def _access(connection: Connection, names: dict[str, str]) -> Access:
    query = f"select exists(select {MEMBERSHIP}), exists(select {OPEN_GRANT})"
    [(member, is_open)] = connection.execute(query, names)
    return {"member": member, "sessions_to_end": is_open}


def _login(connection: Connection, name: str) -> Login:
    row = connection.execute(LOGIN, [name]).fetchone()
    return {"name": name, "exists": row is not None, "roles": row[0] if row else []}


def _role(connection: Connection, name: str) -> Role:
    row = connection.execute(ROLE, [name]).fetchone()
    grantable, powers = row or (False, [])
    [(revocable,)] = connection.execute(CAN_REVOKE, [_become(connection)])
    return {
        "exists": row is not None,
        "grantable": grantable,
        "revocable": revocable,
        "powers": powers or ["none"],
    }


def _connect() -> Connection:
    # Given an empty URL, psycopg would connect to whichever server its defaults name.
    if not (url := os.environ.get("ROLES_DATABASE_URL")):
        raise LookupError("ROLES_DATABASE_URL is not set.")
    return psycopg.connect(url, connect_timeout=5, autocommit=True)
