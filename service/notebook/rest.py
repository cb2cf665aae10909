"""Memos' REST calls passed through as they are, under the gateway's rules of identity, ownership and caching."""

from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import orjson

from cache import EVERYTHING, Filled
from service.errors import GatewayError
from service.memos.faults import RefusedError
from service.memos.filters import has_constant
from service.memos.lanes import Place
from service.memos.models import UID, Json
from service.memos.request import Request
from service.notebook.gate import Gate
from service.notebook.reads import Reads
from service.notebook.sources import SHARED_SECONDS, Sources


@dataclass(frozen=True)
class RestCall:
    method: str
    path: str
    params: dict[str, str] = field(default_factory=dict)
    body: Json | None = None

    @property
    def request(self) -> Request[Json]:
        return Request(f"api_{self.method.lower()}", self.method, self.path, lambda body: body, self.params, self.body)


def _uid(name: object, collection: str) -> str | None:
    uid = str(name).removeprefix(f"{collection}/")
    return uid if name and UID.fullmatch(uid) else None


def _not_allowed() -> RefusedError:
    """What Memos tells anyone but an admin."""
    return RefusedError(403, "permission denied")


class Rest:
    def __init__(self, gate: Gate, reads: Reads) -> None:
        self._gate = gate
        self._reads = reads

    async def call(self, call: RestCall) -> bytes:
        if refusal := self._gate.access.refusal("api", call.method != "GET"):
            raise refusal
        if has_constant(call.params.get("filter", "")):
            raise GatewayError(
                "invalid", "Take the bare true or false out of the filter: Memos gives wrong rows for it."
            )
        if call.method != "GET":
            return orjson.dumps(await self._write(call))

        async def fill(_: Sources) -> Filled:
            try:
                return Filled(orjson.dumps(await self._get(call)), SHARED_SECONDS)
            finally:
                await self._gate.reader.confirm()

        return await self._reads.cached(fill, "rest", call)

    async def _get(self, call: RestCall) -> Json:
        return await self._gate.reader.read(call.request)

    async def _refuse_privileges(self, call: RestCall, owned: set[str], shared: set[str]) -> None:
        """Memos lets an admin change anyone's memo, and react to or comment on a private one."""
        me = f"users/{self._gate.reader.user}"
        for uid in sorted(owned | shared):
            if (await self._get(RestCall("GET", f"/memos/{uid}")))["creator"] != me and uid in owned:
                raise _not_allowed()
        reactions, _, item = call.path.rpartition("/")
        if item and reactions.endswith("/reactions"):
            present = (await self._get(RestCall("GET", reactions)))["reactions"]
            if call.path[1:] not in {each["name"] for each in present if each["creator"] == me}:
                raise _not_allowed()

    async def _memo_of_file(self, name: object) -> str | None:
        try:
            uid = _uid(name, "attachments")
            return uid and _uid((await self._get(RestCall("GET", f"/attachments/{uid}"))).get("memo"), "memos")
        except RefusedError as refusal:
            if refusal.status in (403, 404):
                return None  # which the write itself will say, in its own words
            raise

    async def _checked(self, call: RestCall) -> set[str]:
        """The memos that a write can change, once it is clear that it takes nothing of anyone else's."""
        collection, uid, part = [*call.path.split("/")[1:], "", ""][:3]
        body = call.body or {}
        owned = [await self._memo_of_file(file.get("name")) for file in body.get("attachments") or ()]
        shared = [_uid((body.get("reaction") or {}).get("contentId"), "memos")]
        if collection == "attachments":
            owned.append(await self._memo_of_file(uid) if uid else _uid(body.get("memo"), "memos"))
        else:
            (shared if part in ("comments", "reactions") else owned).append(uid)
        changed, touched = set(filter(None, owned)), set(filter(None, shared))
        # Anyone else is refused by Memos itself, in its own words.
        if (changed or touched) and (await self._get(RestCall("GET", "/auth/me")))["user"].get("role") != "USER":
            await self._refuse_privileges(call, changed, touched)
        return changed | touched

    async def _write(self, call: RestCall) -> Json:
        reader, client = self._gate.reader, self._gate.reader.instance.client
        memos = await self._checked(call)
        async with AsyncExitStack() as stack:
            for uid in sorted(memos):
                await stack.enter_async_context(self._gate.locked(uid, required=False))
            writer = await stack.enter_async_context(self._gate.changing())
            writer.touched.update(memos)
            writer.sent.update(call.body or {})
            place = Place(client.lanes.writes, reader.user)
            try:
                result = await client.send(call.request, reader.token, reader.deadline, place)
            except GatewayError:
                if call.path == "/memos":  # a create that fails may be stored, under a uid unknown here
                    writer.touched.add(EVERYTHING)
                raise
            writer.touched.update(filter(None, [_uid(result.get("name"), "memos")]))
            return result
