"""The API's tokens. Only a hash of each is stored."""

import hashlib
import hmac
import re
import secrets

from bot.services import access
from bot.services.access import PROGRAM, Program
from bot.services.admin.inputs import Refused, playbook_called
from bot.services.context import Signoff
from signoff.store import events, tokens
from signoff.store.clock import clock
from signoff.store.tokens import Token

PREFIX = "signoff_"
_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,39}")


async def authenticate(signoff: Signoff, secret: str) -> Program | None:
    """Nothing is cached, so a revocation holds from the next request on."""
    for_all, hash = signoff.settings.api_token, _hash(secret)
    if for_all and hmac.compare_digest(hash, _hash(for_all.get_secret_value())):
        return Program(PROGRAM, playbooks=None, reads_evidence=True)
    token = await tokens.find_live(signoff.database, hash) if secret.startswith(PREFIX) else None
    return Program(f"{PROGRAM}:{token.name}", token.playbooks, token.reads_evidence) if token else None


async def create(signoff: Signoff, actor: str, name: str, playbooks: list[str], reads_evidence: bool) -> str:
    """The secret, which can't be read again."""
    await access.require(signoff, actor, "tokens")
    if not _NAME.fullmatch(name):
        raise Refused("A token's name is up to 40 small letters, digits and hyphens.")
    token = Token(
        name=name,
        playbooks=sorted({playbook_called(signoff, playbook).name for playbook in playbooks}),
        reads_evidence=reads_evidence,
        created_by=actor,
        created_at=clock(),
    )
    secret = PREFIX + secrets.token_urlsafe(32)
    data = token.model_dump(include={"name", "playbooks", "reads_evidence"})
    async with signoff.database.transaction() as connection:
        if not await tokens.add(connection, token, _hash(secret)):
            raise Refused(f"The name {name} is taken. A revoked token keeps its name, for the log's sake.")
        await events.add(connection, "token_created", actor=actor, data=data)
    return secret


async def listed(signoff: Signoff, actor: str) -> list[Token]:
    await access.require(signoff, actor, "tokens")
    return await tokens.listed(signoff.database)


async def revoke(signoff: Signoff, actor: str, name: str) -> None:
    await access.require(signoff, actor, "tokens")
    async with signoff.database.transaction() as connection:
        if not (_NAME.fullmatch(name) and await tokens.revoke(connection, name)):
            raise Refused(f"There is no live token named {name}.")
        await events.add(connection, "token_revoked", actor=actor, data={"name": name})


def _hash(secret: str) -> str:
    # A secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
