"""librechat.yaml, against LibreChat's own schema and the client library that it uses."""

import asyncio
import json
import re

import yaml

from service.notebook.identity import HOLD_SECONDS
from service.protocol.server import INSTRUCTIONS
from tests.harness import programs
from tests.harness.kubernetes import CHART, call, succeeded
from tests.harness.mcp import tool_reply
from tests.harness.memos import User, running_memos
from tests.harness.processes import ROOT, run, running_gateway

CONFIG = yaml.safe_load((CHART / "files/librechat.yaml").read_text())


def rejected_by_librechat(config):
    whole = json.dumps({"version": CONFIG["version"]} | config)
    return json.loads(succeeded(call(programs.node(22), programs.NODE_DIR / "librechat-schema.mjs", stdin=whole)))


def test_the_file_and_the_readmes_block_pass_the_schema():
    (block,) = re.findall(r"```yaml\n(mcpSettings.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    assert [rejected_by_librechat(config) for config in (CONFIG, yaml.safe_load(block))] == [[], []]
    for wrong in ({"timeout": "long"}, {"requiresOauth": False}):
        assert rejected_by_librechat({"mcpServers": {"memos": CONFIG["mcpServers"]["memos"] | wrong}})


def test_the_file_has_the_servers_instructions():
    assert CONFIG["mcpServers"]["memos"]["serverInstructions"].strip() == INSTRUCTIONS


async def test_fifty_people_from_one_address_even_while_memos_is_down(http):
    node = programs.node(22)
    with running_memos() as memos, running_gateway(MEMOS_URL=memos.url) as gateway:
        users = [await User.register(http, memos.url) for _ in range(50)]
        uids = [await user.add(f"of {user.name}") for user in users]

        async def connect(tokens):
            job = {"server": CONFIG["mcpServers"]["memos"] | {"url": f"{gateway.url}/mcp"}, "tokens": tokens}
            seen = json.loads(succeeded(await run([node, programs.NODE_DIR / "librechat-replay.mjs", json.dumps(job)])))
            assert seen["replies"] == {"POST 200": 250, "POST 202": 50, "GET 405": 50}
            assert [(person["tools"], person["errors"]) for person in seen["people"]] == [(15, [])] * 50
            return [tool_reply(person["result"])[1] for person in seen["people"]]

        tokens = [user.token for user in users]
        assert [[memo["uid"] for memo in reply["memos"]] for reply in await connect(tokens)] == [[uid] for uid in uids]
        assert {reply["error"] for reply in await connect([f"mistyped{n}" for n in range(50)])} == {"unauthorized"}
        memos.kill()
        await asyncio.sleep(HOLD_SECONDS)
        assert {reply["error"] for reply in await connect(tokens)} == {"unavailable"}
