"""The official clients drive every tool and prompt over every transport, and the conformance suite passes."""

import json
import re
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from service.tools import TOOLS
from tests.harness import programs
from tests.harness.mcp import tool_reply
from tests.harness.processes import GATEWAY, ROOT, eventually, run
from tests.harness.proxy import proxying

TRANSPORTS = ["stdio", "http", "sse"]
PROMPTS = [
    ("capture", {"content": "buy milk", "tags": "shop, #home"}),
    ("review", {"period": "month"}),
    ("on_day", {"date": "yesterday"}),
    ("tag_overview", {}),
]


@pytest.fixture
async def job(mcp, ana, memos_url):
    uid = await ana.add("first #old")
    env = {"MEMOS_URL": memos_url, "MEMOS_TOKEN": ana.token}
    return {
        "url": mcp.url,
        "headers": {"Authorization": f"Bearer {ana.token}"},
        "stdio": {"command": GATEWAY[0], "args": GATEWAY[1:], "env": env, "cwd": str(ROOT)},
        "prompts": PROMPTS,
        "calls": [
            ("create", {"content": "Купить молоко", "tags": ["дом"]}),
            ("search", {"query": "МОЛОКО", "date": "last_2_days"}),
            ("get", {"id": uid}),
            ("update", {"id": uid, "content": "second #new"}),
            ("tags", {}),
            ("delete", {"id": uid}),
            ("get", {"id": uid}),
        ],
    }


def check(out):
    assert "Memos" in out["instructions"]
    assert out["tools"] == [tool.name for tool in TOOLS if tool.toolset == "notes"]
    assert out["prompts"] == [name for name, _ in PROMPTS]
    failures, replies = zip(*map(tool_reply, out["calls"]), strict=True)
    created, found, got, updated, tags, deleted, gone = replies
    assert failures == (False,) * 6 + (True,)
    assert [(memo["uid"], memo["snippet"]) for memo in found["memos"]] == [(created["uid"], "Купить молоко #дом")]
    assert got["content"] == updated["previous"] == "first #old"
    assert [tag["name"] for tag in tags["tags"]] == ["new", "дом"]
    assert (deleted["previous"]["content"], gone["error"]) == ("second #new", "not_found")
    wanted = ['"tags":["shop","home"]', '"date":"this_month"', '"date":"yesterday"', '"recursive":true']
    assert [part in text for part, text in zip(wanted, out["texts"], strict=True)] == [True] * 4


@asynccontextmanager
async def connected(job, transport, mode):
    async with httpx2.AsyncClient(headers=job["headers"]) as session:
        servers = {
            "stdio": lambda: StdioServerParameters(**job["stdio"]),
            "http": lambda: streamable_http_client(f"{job['url']}/mcp", http_client=session),
            "sse": lambda: sse_client(f"{job['url']}/sse", headers=job["headers"]),
        }
        async with Client(servers[transport](), mode=mode) as client:
            yield client


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_python_client(job, transport, mode, version):
    async with connected(job, transport, mode) as client:
        negotiated = client.protocol_version
        out = {
            "instructions": client.instructions,
            "tools": [tool.name for tool in (await client.list_tools()).tools],
            "prompts": [prompt.name for prompt in (await client.list_prompts()).prompts],
            "calls": [(await client.call_tool(*call)).model_dump(by_alias=True) for call in job["calls"]],
            "texts": [(await client.get_prompt(*prompt)).messages[0].content.text for prompt in PROMPTS],
        }
    assert negotiated == version
    check(out)


@pytest.mark.parametrize(("client", "version"), [("sdk", None), ("client", "2025-11-25"), ("auto", "2026-07-28")])
@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_typescript_client(job, transport, client, version):
    job |= {"transport": transport, "client": client}
    done = await run([programs.node(20), programs.NODE_DIR / "drive.mjs", json.dumps(job)])
    assert done.returncode == 0, done.stderr
    out = json.loads(done.stdout)
    assert out["version"] == version
    check(out)


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_a_rename_reports_its_progress(job, ana, transport):
    await ana.add("#old")
    heard = []

    async def hear(progress, total, _message):
        heard.append((progress, total))

    async with connected(job, transport, "auto") as client:
        await client.call_tool("rename_tag", {"old": "old", "new": "new", "apply": True}, progress_callback=hear)
        await eventually(lambda: len(heard) == 2)
    assert heard == [(1, 2), (2, 2)]


SHARED = ["tools-list", "prompts-list", "resources-list", "completion-complete", "dns-rebinding-protection"]
SCENARIOS = {
    "2025-11-25": [*SHARED, "server-initialize", "ping"],
    "2026-07-28": [
        *SHARED,
        "server-stateless",
        "caching",
        "sep-2164-resource-not-found",
        "http-header-validation",
        "server-sse-multiple-streams",
    ],
}


@pytest.mark.parametrize(("version", "scenario"), [(v, name) for v, names in SCENARIOS.items() for name in names])
async def test_conformance(mcp, http, tmp_path, version, scenario):
    command = [programs.node(22), programs.NODE_DIR / "node_modules/@modelcontextprotocol/conformance/dist/index.js"]
    # The suite has no option for a token.
    async with proxying(http, mcp.url, add_headers={"Authorization": f"Bearer {mcp.token}"}) as front:
        command += ["server", "--url", f"{front.url}/mcp", "--spec-version", version, "--scenario", scenario]
        done = await run([*command, "--expected-failures", programs.NODE_DIR / "expected-failures.yml"], cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"Passed: [1-9]", done.stdout), done.stdout
