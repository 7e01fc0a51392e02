"""Reads and grants Postgres roles, as the account in ROLES_DATABASE_URL."""

import os
from typing import TypedDict

import psycopg
from psycopg import errors, sql
from psycopg.rows import TupleRow

from signoff.actions import Conflict, Refused, TryAgain

Connection = psycopg.Connection[TupleRow]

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


class Login(TypedDict):
    name: str
    exists: bool
    roles: list[str]


class Role(TypedDict):
    exists: bool
    grantable: bool
    powers: list[str]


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


def grant(action: Grant, operation_id: str) -> None:
    try:
        connection = _connect()
    except (LookupError, psycopg.ProgrammingError):
        raise Refused("ROLES_DATABASE_URL is not set to a Postgres URL.") from None
    except psycopg.OperationalError as error:
        raise TryAgain(f"Postgres can't be reached: {error}") from None
    # Any other error, such as a connection that breaks in the commit, leaves it to the look-up.
    try:
        with connection:
            _grant(connection, action)
    except (errors.InsufficientPrivilege, errors.UndefinedObject, errors.InvalidGrantOperation) as error:
        raise Refused(f"Postgres refused: {error.diag.message_primary}") from None
    except (errors.LockNotAvailable, errors.ReadOnlySqlTransaction) as error:
        raise TryAgain(f"Postgres can't grant it now: {error.diag.message_primary}") from None


def _grant(connection: Connection, action: Grant) -> None:
    login, role = action["login"], action["role"]
    connection.execute("set local lock_timeout = '5s'")
    if not _login(connection, login)["exists"]:
        raise Refused(f"There is no login {login}.")
    now = _role(connection, role)
    if not now["exists"]:
        raise Refused(f"There is no role {role}.")
    if now["powers"] != action["powers"]:
        raise Conflict(f"The special powers of {role} are now: {', '.join(now['powers'])}.")
    connection.execute(sql.SQL("grant {} to {}").format(sql.Identifier(role), sql.Identifier(login)))


def _login(connection: Connection, name: str) -> Login:
    row = connection.execute(LOGIN, [name]).fetchone()
    return {"name": name, "exists": row is not None, "roles": row[0] if row else []}


def _role(connection: Connection, name: str) -> Role:
    row = connection.execute(ROLE, [name]).fetchone()
    grantable, powers = row or (False, [])
    return {"exists": row is not None, "grantable": grantable, "powers": powers or ["none"]}


def _connect() -> Connection:
    # Given an empty URL, psycopg would connect to whichever server its defaults name.
    if not (url := os.environ.get("ROLES_DATABASE_URL")):
        raise LookupError("ROLES_DATABASE_URL is not set.")
    return psycopg.connect(url, connect_timeout=5)
