"""`--demo`: the sandbox, filled with sample notes, in place of Memos."""

import json
import os
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from service.sandbox.data import Data
from service.sandbox.server import listening

_TOKENS = ("demo", "demo2")
# Days ago, author, text, and other fields.
_SAMPLES: list[tuple[int, str, str, dict[str, object]]] = [
    (0, "demo", "Errands\n\n- [ ] renew passport\n- [ ] buy printer ink\n- [x] return library books\n\n#todo", {}),
    (1, "demo", "Stand-up: the import job is slow on large files. Profile it first. #work/meetings", {}),
    (3, "demo", "# Billing API\n\nDecision: invoices are immutable; a fix is a credit note.\n\n#work/billing", {}),
    (8, "demo", "Lentil soup: 250 g red lentils, one onion, cumin, lemon. Simmer for 20 minutes. #recipes", {}),
    (12, "demo", "周末给路由器升级 OpenWrt 固件 #home/network", {}),
    (30, "demo", "The boiler is serviced every October. Serial QX-7. #home", {"pinned": True}),
    (45, "demo", "Reading list: one book on databases, one on gardening. #reading", {"visibility": "PUBLIC"}),
    (400, "demo", "Old flat: hand back both keys by Friday. #home", {"state": "ARCHIVED"}),
    (2, "demo2", "The office is closed next Friday. #team", {"visibility": "PROTECTED"}),
    (5, "demo2", "Gift ideas: a kite, a tea set. #personal", {}),
]


@asynccontextmanager
async def sandbox(over_http: bool) -> AsyncIterator[dict[str, str]]:
    """Runs the sandbox on loopback, and gives the settings that point the gateway at it and at nothing real."""
    data = Data()
    for name in _TOKENS:
        data.add_user(name, password=None)
        data.tokens[name] = name
    for days, user, content, fields in _SAMPLES:
        at = int(time.time()) - days * 86_400
        memo = data.add_memo(user, content, created=at, updated=at)
        for name, value in fields.items():
            setattr(memo, name, value)
    token = given if (given := os.environ.get("MEMOS_TOKEN")) in _TOKENS else "demo"
    async with listening(data, "127.0.0.1", 0) as url:
        yield {
            "memos_url": url,
            "memos_public_url": url,
            "redis_url": "",
            "memos_token": "" if over_http else str(token),
        }


def greeting(http_url: str | None) -> str:
    """What the demo is, and a client's configuration for it."""
    entry: dict[str, object]
    if http_url:
        entry = {"type": "http", "url": f"{http_url}/mcp", "headers": {"Authorization": "Bearer demo"}}
    else:
        program = os.path.abspath(sys.argv[0])
        command = [sys.executable, "-m", "service"] if program.endswith(".py") else [program]
        entry = {"command": command[0], "args": [*command[1:], "--demo"]}
    return (
        "Demo: the notes are samples held in memory, and nothing is kept when this process ends.\n"
        "The token is demo, or demo2 for a second user. Paste this into your MCP client's configuration:\n\n"
        f"{json.dumps({'mcpServers': {'memos': entry}}, indent=2)}\n"
    )
