"""The headers with which a connection proves who it is. Tokens are fetched, kept and renewed here."""

import asyncio
import base64
import json
import time
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus
from uuid import uuid4

import aiohttp
from yarl import URL

from signoff.calls.connections import redactor_of, setting, url_setting
from signoff.calls.errors import CallError, NotSent
from signoff.calls.http import Server
from signoff.calls.requests import Request
from signoff.playbook.connections import Auth, Connection, GitHubApp, OAuth
from signoff.playbook.values import MAX_BYTES, Json

TOKEN_SECONDS = 10
# A token is renewed this early, or half-way through a shorter life.
RENEW_EARLY_SECONDS = 120
# For a token whose life isn't stated. A 401 renews it sooner.
ASSUMED_LIFE_SECONDS = 600
REMEMBERED_SECRETS = 200


@dataclass(frozen=True)
class Token:
    value: str
    renew_at: float


class Credentials:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session
        self._tokens: dict[str, Token] = {}
        self._fetching: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._secrets: deque[str] = deque(maxlen=REMEMBERED_SECRETS)
        # Takes out what was fetched or encoded here, which no environment variable holds.
        self.redact = redactor_of(())

    async def headers(self, name: str, connection: Connection, seconds: float) -> dict[str, str]:
        """Takes at most `seconds`. Raises NotSent, since the call itself has not left."""
        auth = connection.auth or Auth(scheme="Bearer")
        if auth.basic:
            password = setting(auth.basic.password_env) if auth.basic.password_env else ""
            value = self._basic(setting(auth.basic.user_env), password)
        elif auth.oauth or auth.github_app:
            value = f"Bearer {await self._token(name, connection, min(seconds, TOKEN_SECONDS))}"
        elif connection.token_env:
            scheme = auth.scheme or ""
            value = f"{scheme}{'' if scheme.endswith('=') else ' '}{setting(connection.token_env)}".strip()
        else:
            return dict(connection.headers)
        if not value.isprintable() or URL(setting(connection.url_env)).user:
            secret = connection.secret_variables[0]
            raise NotSent(f"{secret} must be one line, and its URL must hold no user name.")
        return {**connection.headers, auth.header or "Authorization": value}

    def drop(self, connection: Connection, sent: dict[str, str]) -> bool:
        """Forgets a refused token, unless another call has renewed it. False if tokens aren't fetched."""
        if connection.auth is None or not (connection.auth.oauth or connection.auth.github_app):
            return False
        key = _key(connection)
        if key in self._tokens and sent["Authorization"] == f"Bearer {self._tokens[key].value}":
            del self._tokens[key]
        return True

    async def _token(self, name: str, connection: Connection, seconds: float) -> str:
        key = _key(connection)
        try:
            # A burst of calls shares one token.
            async with asyncio.timeout(seconds), self._fetching[key]:
                if key not in self._tokens or self._tokens[key].renew_at <= time.time():
                    self._tokens[key] = await self._fetch(f"The token service of {name}", connection)
                return self._tokens[key].value
        except TimeoutError:
            raise NotSent(f"The token service of {name} gave no answer.", permanent=False) from None
        except CallError as error:
            raise NotSent(str(error), error.permanent) from None

    async def _fetch(self, name: str, connection: Connection) -> Token:
        given, started = connection.auth and connection.auth.credentials, time.time()
        if isinstance(given, OAuth):
            url, request = url_setting(given.token_url_env), self._client_credentials(given)
        else:
            assert isinstance(given, GitHubApp)
            url, request = url_setting(connection.url_env), self._installation(given)
        response = await Server(self._session, name, url, TOKEN_SECONDS).send(request, {}, MAX_BYTES)
        if not response.ok:
            raise NotSent(response.told(name), permanent=not response.may_pass)
        try:
            value, life = _token_in(json.loads(response.body), started)
        except (ValueError, TypeError, KeyError, AttributeError):
            raise NotSent(f"{name} answered {response.status}, with no bearer token.") from None
        return Token(self._secret(value), started + max(life - RENEW_EARLY_SECONDS, life / 2))

    def _client_credentials(self, oauth: OAuth) -> Request:
        client, headers = setting(oauth.client_id_env), {}
        form = {
            "grant_type": "client_credentials",
            "scope": " ".join(oauth.scopes),
            "audience": oauth.audience,
        }
        if oauth.private_key_env:
            claims = {"iss": client, "sub": client, "aud": setting(oauth.token_url_env), "jti": str(uuid4())}
            form |= {
                "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
                "client_assertion": self._secret(_signed(oauth.private_key_env, claims, oauth.key_id)),
            }
        else:
            secret = setting(oauth.client_secret_env)
            headers["Authorization"] = self._basic(quote_plus(client), quote_plus(secret))
        return Request(
            "POST", "", headers=headers, form={name: value for name, value in form.items() if value}
        )

    def _installation(self, app: GitHubApp) -> Request:
        jwt = self._secret(_signed(app.private_key_env, {"iss": setting(app.app_id_env)}, None))
        path = f"/app/installations/{quote(setting(app.installation_id_env), safe='')}/access_tokens"
        return Request("POST", path, headers={"Authorization": f"Bearer {jwt}"})

    def _basic(self, user: str, password: str) -> str:
        return f"Basic {self._secret(base64.b64encode(f'{user}:{password}'.encode()).decode())}"

    def _secret(self, value: str) -> str:
        if value in self._secrets:
            self._secrets.remove(value)
        else:
            self.redact = redactor_of([*self._secrets, value])
        self._secrets.append(value)
        return value


def _key(connection: Connection) -> str:
    return connection.model_dump_json(include={"url_env", "auth"})


def _token_in(answer: Json, asked_at: float) -> tuple[str, float]:
    """The token and its life in seconds, from OAuth's answer or GitHub's."""
    if "access_token" not in answer:
        return answer["token"].strip(), datetime.fromisoformat(answer["expires_at"]).timestamp() - asked_at
    if answer.get("token_type", "bearer").lower() != "bearer":
        raise ValueError
    return answer["access_token"].strip(), float(answer.get("expires_in") or ASSUMED_LIFE_SECONDS)


def _signed(variable: str, claims: dict[str, Json], key_id: str | None) -> str:
    """It is dated back a minute, for a clock that runs ahead of the service's."""
    import jwt  # Slow to import, and most playbooks have no use for it.

    key, algorithm, own_id = _private_key(variable, setting(variable))
    now, key_id = int(time.time()), key_id or own_id
    claims = claims | {"iat": now - 60, "exp": now + 300}
    return jwt.encode(claims, key, algorithm, headers={"kid": key_id} if key_id else None)


@lru_cache(maxsize=32)
def _private_key(variable: str, text: str) -> tuple[Any, str, str | None]:
    """From a JWK or PEM, also one whose line breaks are written as \\n. Checking an RSA key is slow."""
    import jwt
    from cryptography.hazmat.primitives.asymmetric import ec, rsa
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    with suppress(ValueError, TypeError, jwt.PyJWTError):
        jwk = jwt.PyJWK.from_json(text) if text.startswith("{") else None
        key = jwk.key if jwk else load_pem_private_key(text.replace("\\n", "\n").encode(), None)
        if isinstance(key, rsa.RSAPrivateKey):
            return key, "RS256", jwk.key_id if jwk else None
        if isinstance(key, ec.EllipticCurvePrivateKey) and key.key_size == 256:
            return key, "ES256", jwk.key_id if jwk else None
    raise NotSent(f"{variable} is not an RSA or P-256 private key, as PEM with no password or as a JWK.")
