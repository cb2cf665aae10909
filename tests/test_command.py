"""The command as a process: settings, check, the demo, stdio and shutdown."""

import asyncio
import json
import os
import socket

import pytest

from service import __version__, settings
from service.protocol.messages import MAX_BYTES
from tests.harness.mcp import Mcp, SseSession, message, stdio_lines, stdio_replies, tool_call, tool_reply
from tests.harness.processes import GATEWAY, ROOT, environment, eventually, free_port, run, running_gateway, serving
from tests.harness.proxy import ALWAYS, Gate

URL = "http://127.0.0.1:1"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MEMOS_URL", ""),
        ("MEMOS_URL", "notes.example.org"),
        ("MEMOS_URL", "http://ana:secret@notes.example.org"),
        ("MEMOS_URL", "http://notes.example.org:port"),
        ("MEMOS_PUBLIC_URL", "ftp://x"),
        ("MEMOS_TIMEZONE", "Mars/Base"),
        ("MEMOS_DEFAULT_VISIBILITY", "friends"),
        ("MEMOS_FETCH_TIMEOUT", "30s"),
        ("MEMOS_FETCH_TIMEOUT", "30"),
        ("HTTP_PORT", "70000"),
        ("CORS_ORIGIN", "chat.example"),
        ("LOG_LEVEL", "loud"),
        ("CACHE_TTL", "-1"),
        ("CACHE_TTL", "nan"),
        ("RATE_LIMIT", "lots"),
        ("TOOLSETS", "notes,admin"),
        ("READ_ONLY", "mostly"),
        ("TAG_SCOPE", ","),
        ("TAG_SCOPE", "v1.2"),
        ("REDIS_URL", "localhost:6379"),
        ("REDIS_URL", "redis://:secret/x@localhost"),
        ("REDIS_URL", "redis://localhost/db1"),
        ("REDIS_URL", "redis://secret@localhost"),
        ("REDIS_URL", "redis://:secret#1@localhost"),
        ("REDIS_URL", "redis://localhost?decode_responses=True"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(monkeypatch, name, value):
    monkeypatch.setenv("MEMOS_URL", URL)
    monkeypatch.setenv(name, value)
    with pytest.raises(settings.SettingsError, match=f"^{name}: [^\n]+$") as caught:
        settings.load({})
    assert "secret" not in str(caught.value)


def test_settings_as_people_type_them(monkeypatch):
    typed = {
        "MEMOS_URL": " HTTPS://Notes.example.org/team/api/v1/\r\n",
        "MEMOS_TIMEZONE": "europe/berlin",
        "MEMOS_DEFAULT_VISIBILITY": "public ",
        "LOG_LEVEL": "WARNING",
        "CACHE_TTL": "",
    }
    for name, value in typed.items():
        monkeypatch.setenv(name, value)
    config = settings.load({})
    assert (config.memos_url, str(config.memos_timezone)) == ("https://notes.example.org/team", "Europe/Berlin")
    assert (config.memos_default_visibility, config.log_level, config.cache_ttl) == ("PUBLIC", "warn", 60)


@pytest.mark.parametrize(
    ("arguments", "env", "named"),
    [
        ([], {}, "MEMOS_URL: not set"),
        ([], {"MEMOS_URL": URL}, "MEMOS_TOKEN: not set"),
        ([], {"MEMOS_URL": URL, "MEMOS_TOKEN": "${TOKEN}"}, "MEMOS_TOKEN: not set"),
        (["--http", "--port", "x"], {"MEMOS_URL": URL}, "--port: "),
        (["--port", "3000"], {}, "need --http"),
        (["--htp"], {}, "--htp"),
    ],
)
async def test_the_command_refuses_in_one_line(arguments, env, named):
    done = await run([*GATEWAY, *arguments], environment(**env))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert named in done.stderr


async def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = await run([*GATEWAY, "--http"], environment(MEMOS_URL=URL, HTTP_PORT=taken.getsockname()[1]))
    assert (done.returncode, done.stderr.count("\n"), "HTTP_PORT" in done.stderr) == (2, 1, True)


async def test_options_narrow_access():
    done = await run(
        [*GATEWAY, "--demo", "--read-only", "--toolsets", "Books, notes"], stdin=stdio_lines(message("tools/list"))
    )
    tools = stdio_replies(done.stdout)[1]["result"]["tools"]
    assert {"search", "list_books"} <= {tool["name"] for tool in tools}
    assert all(tool["annotations"]["readOnlyHint"] for tool in tools)


async def test_version():
    assert (await run([*GATEWAY, "--version"])).stdout == f"memos-gateway {__version__}\n"


async def test_check(ana, memos_url):
    async def check(url=memos_url, token=ana.token):
        done = await run([*GATEWAY, "check"], environment(MEMOS_URL=url, MEMOS_TOKEN=token, TZ="Asia/Tokyo"))
        assert ana.token not in done.stdout + done.stderr
        return done.returncode, " ".join(done.stdout.split())

    status, report = await check()
    assert (status, "FAIL" in report) == (0, False)
    assert [part in report for part in (f"belongs to {ana.name}", "8,192 bytes", "Asia/Tokyo", "ok feed")] == [True] * 4
    assert ("token that is revoked" in report) == ("is Memos 0.29" in report)
    for how, expected_status, expected in [
        ({"token": ""}, 0, "skip token"),
        ({"token": "wrong"}, 1, "FAIL token Memos refused"),
        ({"url": URL}, 1, "FAIL URL Memos cannot be reached"),
        ({"url": f"{memos_url}/explore"}, 1, "FAIL URL MEMOS_URL answers with an HTML page"),
    ]:
        status, report = await check(**how)
        assert (status, expected in report) == (expected_status, True), report


async def test_stdio_answers_all_that_was_asked_before_its_input_ended(ana, memos_url):
    calls = [tool_call("create", n, content=f"记 {n}") for n in range(1, 301)]
    noise = "\r\n{broken\r\n" + "x" * (MAX_BYTES + 10) + "\n"
    env = environment(MEMOS_URL=memos_url, MEMOS_TOKEN=f" {ana.token}\n", LC_ALL="C", PYTHONIOENCODING="ascii")
    done = await run(GATEWAY, env, stdin=noise + stdio_lines(*calls, tool_call("get", "bad", id="记")))
    replies = stdio_replies(done.stdout)
    assert (done.returncode, done.stdout.count('"id":null')) == (0, 2)
    assert "记" in tool_reply(replies["bad"]["result"])[1]["message"]
    made = {f"memos/{tool_reply(replies[n]['result'])[1]['uid']}": f"记 {n}" for n in range(1, 301)}
    assert {memo["name"]: memo["content"] for memo in await ana.memos()} == made


def printed_config(output):
    return json.JSONDecoder().raw_decode(output, output.index("{"))[0]["mcpServers"]["memos"]


async def test_the_demo_on_stdio_prints_a_config_that_works_and_spares_the_real_memos(proxy, ana):
    env = environment(MEMOS_URL=proxy.url, MEMOS_TOKEN=ana.token)
    first = await run([*GATEWAY, "--demo"], env)
    assert (first.stdout, "nothing is kept" in first.stderr) == ("", True)
    config = printed_config(first.stderr)
    done = await run([config["command"], *config["args"]], env, stdin=stdio_lines(tool_call("search", query="boiler")))
    assert "QX-7" in tool_reply(stdio_replies(done.stdout)[1]["result"])[1]["memos"][0]["snippet"]
    assert proxy.requests == []


async def test_the_demo_over_http_has_two_users(http):
    port = free_port()
    with serving([*GATEWAY, "--demo", "--http", "--port", port], port) as server:
        config = printed_config(server.output())
        mcp = Mcp(http, config["url"].removesuffix("/mcp"), "", config["headers"])
        first, second = await mcp.found(), await mcp.using("demo2").found()
        assert (len(first), len(second), set(first) & set(second)) == (7, 2, set())


@posix
async def test_sigterm_fails_readiness_and_finishes_the_calls_in_flight(http, ana, proxy):
    gate = Gate()
    proxy.on("POST /memos", gate, ALWAYS)
    with running_gateway(MEMOS_URL=proxy.url) as server:
        mcp = Mcp(http, server.url, ana.token)
        async with SseSession.open(mcp) as session, SseSession.open(mcp) as idle:
            await session.post(tool_call("create", content="over SSE"))
            call = asyncio.create_task(mcp("create", content="over HTTP"))

            async def both_in_flight():
                return len(proxy.seen("POST /memos")) == 2

            async def unready():
                return (await mcp.page("/ready"))[0] == 503

            await eventually(both_in_flight)
            server.process.terminate()
            await eventually(unready)
            gate.open.set()
            uids = {(await call)["uid"], tool_reply((await session.reply())["result"])[1]["uid"]}
            assert await idle.stream.content.read() == b""
        assert await asyncio.to_thread(server.process.wait, 20) == 0
        assert "Traceback" not in server.output()
    assert {memo["name"] for memo in await ana.memos()} == {f"memos/{uid}" for uid in uids}


@posix
async def test_sigterm_on_stdio_finishes_the_call_in_flight(ana, proxy):
    gate, pipe = Gate(), asyncio.subprocess.PIPE
    proxy.on("POST /memos", gate)
    env = environment(MEMOS_URL=proxy.url, MEMOS_TOKEN=ana.token)
    process = await asyncio.create_subprocess_exec(*GATEWAY, env=env, cwd=ROOT, stdin=pipe, stdout=pipe)
    process.stdin.write(stdio_lines(tool_call("create", content="x")).encode())
    await gate.reached.wait()
    process.terminate()
    await asyncio.sleep(0.2)
    gate.open.set()
    uid = tool_reply(stdio_replies((await process.stdout.read()).decode())[1]["result"])[1]["uid"]
    assert (await process.wait(), await ana.text(uid)) == (0, "x")
    process.stdin.close()


@posix
async def test_a_stdio_client_that_stops_reading_holds_up_neither_a_write_nor_the_end(ana, memos_url):
    env = environment(MEMOS_URL=memos_url, MEMOS_TOKEN=ana.token, MEMOS_FETCH_TIMEOUT=1500)
    lines = stdio_lines(*(message("tools/list", id=n) for n in range(2, 40)), tool_call("create", content="x"))
    unread, full = os.pipe()
    process = await asyncio.create_subprocess_exec(
        *GATEWAY, env=env, cwd=ROOT, stdin=asyncio.subprocess.PIPE, stdout=full
    )
    process.stdin.write(lines.encode())
    process.stdin.close()
    assert (await process.wait(), len(await ana.memos())) == (0, 1)
    for end in (unread, full):
        os.close(end)


async def test_a_message_too_large_to_parse_is_refused_under_its_id(ana, memos_url):
    def id_last(call):
        return {"method": call["method"], "params": call["params"], "jsonrpc": "2.0", "id": call["id"]}

    long, wide = {"id": "inner", "content": "x" * 43 * 2**20}, {"id": "inner", "tags": [0] * 40_000}
    calls = [tool_call("update", 1, **long), id_last(tool_call("update", "b", **long))]
    calls += [tool_call("update", "c", **wide), id_last(tool_call("update", 4, **wide))]
    done = await run(GATEWAY, environment(MEMOS_URL=memos_url, MEMOS_TOKEN=ana.token), stdin=stdio_lines(*calls))
    assert [id for id, reply in stdio_replies(done.stdout).items() if "error" in reply] == [1, "b", "c", 4]
