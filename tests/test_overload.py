"""Memos gets a bounded number of requests, and users take turns."""

import asyncio
import random

import pytest

from service.errors import GatewayError
from service.memos import lanes
from service.memos.deadline import Deadline
from tests.harness.mcp import metric
from tests.harness.processes import eventually
from tests.harness.proxy import ALWAYS, Gate


async def test_a_flood_is_bounded_and_refused_while_a_colleague_is_served(mcp, ana, ben, proxy):
    gate = Gate()

    async def hold_hers(request, forward):
        return await (gate(request, forward) if ana.token in request.headers["Authorization"] else forward())

    proxy.on("GET /memos/.*", hold_hers, ALWAYS)
    his = await ben.add("x")
    flood = [asyncio.create_task(mcp.attempt("get", id=f"missing{n}")) for n in range(lanes.MAX_WAITING_EACH + 24)]
    await eventually(lambda: sum(call.done() for call in flood) == 20)
    assert {call.result()[1]["error"] for call in flood if call.done()} == {"rate_limited"}
    assert (await mcp.using(ben.token)("get", id=his))["content"] == "x"
    assert len(proxy.seen("GET /memos/missing.*")) == 4
    assert await metric(mcp, "memos_gateway_memos_requests_waiting", lane="reads") == lanes.MAX_WAITING_EACH
    gate.open.set()
    assert sum(reply["error"] == "not_found" for _, reply in await asyncio.gather(*flood)) == lanes.MAX_WAITING_EACH + 4


async def use(lane, user, order, seconds=10):
    async with lane.slot(user, Deadline(seconds)):
        order.append(user)
        await asyncio.sleep(0.001)


async def test_users_take_turns():
    lane, order = lanes.Lane("test", 1, 1), []
    await asyncio.gather(*(use(lane, user, order) for user in "aaaaabbc"))
    assert "".join(order) == "aabcabaa"


async def test_a_full_lane_still_takes_someone_new(monkeypatch):
    monkeypatch.setattr(lanes, "MAX_WAITING", 2)
    lane, order = lanes.Lane("test", 1, 1), []
    results = await asyncio.gather(*(use(lane, user, order) for user in "aaaabcd"), return_exceptions=True)
    assert [result and result.code for result in results] == [None] * 3 + ["unavailable", None, None, "unavailable"]


@pytest.mark.parametrize("seed", range(5))
async def test_no_slot_is_lost_to_deadlines_and_cancellations(seed):
    lane, rng, holders, most = lanes.Lane("test", 3, 2), random.Random(seed), [], 0

    async def work(user):
        nonlocal most
        async with lane.slot(user, Deadline(rng.uniform(0, 0.05))):
            holders.append(user)
            most = max(most, len(holders))
            try:
                assert holders.count(user) <= 2
                await asyncio.sleep(rng.uniform(0, 0.002))
            finally:
                holders.remove(user)

    tasks = [asyncio.create_task(work(rng.choice("abc"))) for _ in range(200)]
    for task in rng.sample(tasks, 100):
        asyncio.get_running_loop().call_later(rng.uniform(0, 0.03), task.cancel)
    results = await asyncio.gather(*tasks, return_exceptions=True)
    assert all(result is None or isinstance(result, GatewayError | asyncio.CancelledError) for result in results)
    assert most == 3
    async with lane.slot("a", Deadline(0)), lane.slot("a", Deadline(0)), lane.slot("b", Deadline(0)):
        pass
