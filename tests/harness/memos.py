"""A Memos to test against, and its users, reached directly by REST."""

import asyncio
import base64
import os
import secrets
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass

import aiohttp

from service.text.dates import iso
from tests.harness.processes import free_port, serving

REAL = os.environ.get("MEMOS_BIN")
ADMIN = "admin"
_PASSWORD = "only-for-tests"


@contextmanager
def running_memos(public=True, port=None):
    """The program in MEMOS_BIN, or else the sandbox. A public one lets strangers read."""
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as data:
        program = [os.path.abspath(REAL), "--data", data] if REAL else [sys.executable, "-m", "service.sandbox"]
        with serving(
            [*program, "--addr", "127.0.0.1", "--port", port, *(["--instance-url", url] * public)], port
        ) as server:
            yield server


@dataclass
class User:
    http: aiohttp.ClientSession
    url: str
    name: str = ""
    token: str = ""
    session_token: str = ""

    @classmethod
    async def register(cls, http, url, name=None):
        user = cls(http, url, name or f"u{secrets.token_hex(5)}")
        await user.ok("POST", "/users", {"username": user.name, "password": _PASSWORD})
        return await user.sign_in()

    async def sign_in(self):
        credentials = {"passwordCredentials": {"username": self.name, "password": _PASSWORD}}
        self.session_token = (await self.ok("POST", "/auth/signin", credentials))["accessToken"]
        self.token, _ = await self.new_token()
        return self

    async def request(self, method, path, body=None, token=None, **params):
        # The sign-in token by default: on 0.29.1, each use of an access token can undo a revocation.
        token = self.session_token if token is None else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        url = f"{self.url}/api/v1{path}"
        async with self.http.request(method, url, json=body, params=params, headers=headers) as response:
            return response.status, await response.json(content_type=None)

    async def ok(self, method, path, body=None, **params):
        status, reply = await self.request(method, path, body, **params)
        assert status == 200, reply
        return reply

    async def new_token(self):
        """An access token, and an async function that revokes it."""
        made = await self.ok("POST", f"/users/{self.name}/personalAccessTokens", {"description": "test"})

        async def revoke():
            await asyncio.sleep(0.2)  # lets 0.29.1 finish recording the token's last use
            await self.ok("DELETE", f"/{made['personalAccessToken']['name']}")

        return made["token"], revoke

    async def add(self, content, at=None, **fields):
        """Creates a memo and gives its uid. `at` is its creation and update time: epoch seconds or RFC 3339."""
        if at is not None:
            at = at if isinstance(at, str) else iso(at)
            fields = {"createTime": at, "updateTime": at} | fields
        later = {key: fields.pop(key) for key in ("pinned", "state") if key in fields}
        uid = (await self.ok("POST", "/memos", {"content": content, **fields}))["name"].removeprefix("memos/")
        if later:
            await self.change(uid, **later)
        return uid

    async def change(self, uid, **fields):
        return await self.ok("PATCH", f"/memos/{uid}", fields, updateMask=",".join(fields).replace("Time", "_time"))

    async def memo(self, uid):
        return await self.ok("GET", f"/memos/{uid}")

    async def text(self, uid):
        return (await self.memo(uid))["content"]

    async def remove(self, uid):
        await self.ok("DELETE", f"/memos/{uid}")

    async def comment(self, uid, content):
        return (await self.ok("POST", f"/memos/{uid}/comments", {"content": content}))["name"].removeprefix("memos/")

    async def attach(self, uid, filename, data=b"data", kind="text/plain"):
        file = {"filename": filename, "type": kind, "content": base64.b64encode(data).decode()}
        return await self.ok("POST", "/attachments", file | {"memo": f"memos/{uid}"})

    async def link(self, uid, *targets):
        relations = [{"relatedMemo": {"name": f"memos/{target}"}, "type": "REFERENCE"} for target in targets]
        await self.ok("PATCH", f"/memos/{uid}/relations", {"relations": relations})

    async def react(self, uid, emoji):
        reaction = {"contentId": f"memos/{uid}", "reactionType": emoji}
        return await self.ok("POST", f"/memos/{uid}/reactions", {"reaction": reaction})

    async def save_view(self, title, filter):
        await self.ok("POST", f"/users/{self.name}/shortcuts", {"title": title, "filter": filter})

    async def memos(self, **params):
        """This user's newest 1,000."""
        return (await self.ok("GET", "/memos", filter=f'creator == "users/{self.name}"', pageSize=1000, **params))[
            "memos"
        ]
