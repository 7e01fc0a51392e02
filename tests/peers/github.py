"""emulate's GitHub, behind a server that adds the runs and protection rules that it lacks."""

import base64
import hmac
import itertools
import json
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cache

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest

from tests.peers.support import node_server, vendor_document

APP_ID, INSTALLATION, OWNERS_TOKEN = 12345, 100, "the-owners-token"
SECRET = "the-webhooks-secret"
REPOSITORY = "/repos/acme/shop"
# As large as GitHub's own, which don't fit 32 bits.
IDS = itertools.count(17_000_000_001)


def new_key():
    return (
        rsa.generate_private_key(65537, 2048)
        .private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        .decode()
    )


@asynccontextmanager
async def emulate(folder, key):
    app = {"id": APP_ID, "installation": INSTALLATION, "key": key}
    async with (
        node_server("github.js", folder, token=OWNERS_TOKEN, app=app) as url,
        aiohttp.ClientSession(url) as session,
    ):
        yield session


@dataclass(frozen=True)
class Sent:
    method: str
    path: str
    query: dict = field(default_factory=dict)
    body: bytes = b""
    content_type: str = "application/json"


@cache
def document():
    return OpenAPI.from_dict(vendor_document("github.json"), Config(spec_validator_cls=None))


def problems(sent):
    """What GitHub's OpenAPI document has against a request."""
    request = MockRequest(
        "https://api.github.com",
        sent.method,
        sent.path,
        args=sent.query,
        data=sent.body or None,
        content_type=sent.content_type,
    )
    return list(document().iter_request_errors(request))


@dataclass
class Run:
    commit: str
    waiting: set[str]
    id: int = field(default_factory=lambda: next(IDS))
    reviews: list[dict] = field(default_factory=list)

    @property
    def states(self):
        return [(review["environments"][0]["name"], review["state"]) for review in self.reviews]


class GitHub:
    def __init__(self, emulator, hook_url):
        self.emulator, self.hook_url = emulator, hook_url
        self.runs, self.tokens = {}, set()
        self.requests, self.invalid = [], []
        # Each callback's body with its status, and each of emulate's deliveries with Signoff's answer.
        self.callbacks, self.relayed = [], []
        self.faults, self.stale_reads = [], 0

    @asynccontextmanager
    async def serving(self):
        app = web.Application(middlewares=[self._guard])
        run = REPOSITORY + "/actions/runs/{run}"
        app.router.add_post("/relay", self._relay)
        app.router.add_get(run, self._read_run)
        app.router.add_get(run + "/approvals", self._read_reviews)
        app.router.add_post(run + "/deployment_protection_rule", self._review)
        app.router.add_route("*", "/{rest:.*}", self._forward)
        async with TestServer(app, host="127.0.0.1") as server, aiohttp.ClientSession() as self._http:
            self.url = f"http://127.0.0.1:{server.port}"
            yield self

    # What people do at GitHub

    async def as_owner(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {OWNERS_TOKEN}"}
        async with self.emulator.request(method, path, json=body, headers=headers) as response:
            assert response.ok, await response.text()
            return await response.json() if response.status != 204 else None

    async def head_of_main(self):
        return (await self.as_owner("GET", f"{REPOSITORY}/branches/main"))["commit"]["sha"]

    async def unmerged_commit(self, path, text):
        branch, content = f"topic-{next(IDS)}", base64.b64encode(text.encode()).decode()
        reference = {"ref": f"refs/heads/{branch}", "sha": await self.head_of_main()}
        await self.as_owner("POST", f"{REPOSITORY}/git/refs", reference)
        change = {"message": f"Add {path}", "content": content, "branch": branch}
        return (await self.as_owner("PUT", f"{REPOSITORY}/contents/{path}", change))["commit"]["sha"]

    async def start_run(self, commit=None, environments=("production",)):
        run = Run(commit or await self.head_of_main(), set(environments))
        self.runs[str(run.id)] = run
        return run

    async def event(self, run, environment="production", sender="requester"):
        """The repository and the user are emulate's."""
        repository = await self.as_owner("GET", REPOSITORY)
        user = repository["owner"] | {"login": sender, "type": "Bot" if sender.endswith("[bot]") else "User"}
        # Not the connection's address, so that a request to it would be seen.
        api, id = f"{self.url}/from-the-event{REPOSITORY}", next(IDS)
        return {
            "action": "requested",
            "environment": environment,
            "event": "push",
            "deployment_callback_url": f"{api}/actions/runs/{run.id}/deployment_protection_rule",
            "deployment": {
                "id": id,
                "node_id": "DE_1",
                "sha": run.commit,
                "ref": "main",
                "task": "deploy",
                "environment": environment,
                "creator": user,
                "payload": {},
                "description": None,
                "url": f"{api}/deployments/{id}",
                "statuses_url": f"{api}/deployments/{id}/statuses",
                "repository_url": api,
                "created_at": repository["created_at"],
                "updated_at": repository["created_at"],
            },
            "pull_requests": [],
            "repository": repository,
            "installation": {"id": INSTALLATION, "node_id": "IN_1"},
            "sender": user,
        }

    async def deliver(self, event, secret=SECRET):
        body = json.dumps(event).encode()
        return await self._post_hook(body, "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest())

    async def _post_hook(self, body, signature):
        headers = {"Content-Type": "application/json", "X-Hub-Signature-256": signature}
        async with self._http.post(self.hook_url, data=body, headers=headers) as response:
            return response.status, await response.json()

    # The server

    async def _relay(self, request):
        """Passes on emulate's own bytes and signature, and notes what Signoff answers."""
        status, answer = await self._post_hook(await request.read(), request.headers["X-Hub-Signature-256"])
        self.relayed.append((request.headers["X-GitHub-Event"], await request.json(), status, answer))
        return web.Response(status=status)

    @web.middleware
    async def _guard(self, request, handler):
        if request.path == "/relay":
            return await handler(request)
        body = await request.read()
        sent = Sent(request.method, request.path, dict(request.query), body, request.content_type)
        self.requests.append(sent)
        with suppress(pytest.skip.Exception):  # Without the document, the rest is still tested.
            if found := problems(sent):
                self.invalid.append((sent, found))
                return refusal(422, "Invalid request")
        # emulate checks the App's JWT, but takes any token.
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not request.path.startswith("/app/") and token not in self.tokens:
            return refusal(401, "Bad credentials")
        if "run" in request.match_info and request.match_info["run"] not in self.runs:
            return refusal(404, "Not Found")
        return await handler(request)

    async def _forward(self, request):
        headers = {name: request.headers[name] for name in ("Authorization", "Accept")}
        async with self.emulator.request(
            request.method, request.rel_url, data=await request.read(), headers=headers
        ) as response:
            answer = await response.json()
        if request.path.endswith("/access_tokens") and response.ok:
            self.tokens.add(answer["token"])
        return web.json_response(answer, status=response.status)

    async def _read_run(self, request):
        run = self.runs[request.match_info["run"]]
        return web.json_response(
            {
                "id": run.id,
                "display_title": "Release",
                "path": ".github/workflows/deploy.yml",
                "head_branch": "main",
                "head_sha": run.commit,
                "status": "waiting" if run.waiting else "completed",
                "triggering_actor": {"login": "requester"},
                "html_url": f"{self.url}/acme/shop/actions/runs/{run.id}",
                "repository": await self.as_owner("GET", REPOSITORY),
            }
        )

    async def _read_reviews(self, request):
        if self.stale_reads:
            self.stale_reads -= 1
            return web.json_response([])
        return web.json_response(self.runs[request.match_info["run"]].reviews)

    async def _review(self, request):
        run, body = self.runs[request.match_info["run"]], await request.json()
        fault = self.faults.pop(0) if self.faults else None
        if fault == "ignore the state":
            del body["state"]
        if fault == "bad gateway":
            response = refusal(502, "Server Error")
        elif (environment := body["environment_name"]) not in run.waiting:
            response = refusal(422, "No pending custom deployment requests to approve or reject")
        else:
            # Without a state, it is only a comment.
            review = {"state": body.get("state", "pending"), "comment": body.get("comment", "")}
            run.reviews.append(review | {"environments": [{"name": environment}]})
            if "state" in body:
                run.waiting.remove(environment)
            response = web.Response(status=204)
        self.callbacks.append((body, response.status))
        if fault == "lose the reply":
            request.transport.abort()
        return response


def refusal(status, message):
    return web.json_response({"message": message}, status=status)
