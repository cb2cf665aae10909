"""The tool reference and the snapshots are made from the code. `python3 dev.py generate` writes them again."""

import json

import pytest

from service.protocol.server import describe_tool
from service.tools import TOOLS
from tests.harness.processes import ROOT

_HINTS = {"readOnlyHint": "read-only", "destructiveHint": "can destroy or replace", "idempotentHint": "safe to repeat"}


def kind(schema):
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if schema["type"] == "object":
        return "object with " + ", ".join(f"`{name}`" for name in schema["properties"])
    return f"list of {kind(schema['items'])}" if schema["type"] == "array" else schema["type"]


def section(tool):
    schema, hints = tool["inputSchema"], [text for name, text in _HINTS.items() if tool["annotations"][name]]
    lines = [f"### {tool['name']}", "", tool["description"] + (f" ({'; '.join(hints)})" if hints else ""), ""]
    if schema["properties"]:
        lines += ["| Argument | Type | |", "| --- | --- | --- |"]
        for name, field in schema["properties"].items():
            required = " (required)" * (name in schema.get("required", ()))
            lines.append(f"| `{name}`{required} | {kind(field)} | {field.get('description', '')} |")
        lines.append("")
    return [line.replace("<", r"\<") for line in lines]


def generated():
    files, page = (
        {},
        [
            "# Tool reference",
            "",
            "What the model is told, generated from the code. [Tools](tools.md) explains more.",
            "",
        ],
    )
    for toolset in dict.fromkeys(tool.toolset for tool in TOOLS):
        listed = [
            describe_tool(tool).model_dump(by_alias=True, exclude_none=True)
            for tool in TOOLS
            if tool.toolset == toolset
        ]
        files[f"tests/snapshots/{toolset}.json"] = json.dumps(listed, indent=1, ensure_ascii=False) + "\n"
        page += [f"## Toolset {toolset}", "", *(line for tool in listed for line in section(tool))]
    return files | {"docs/reference.md": "\n".join(page)}


@pytest.mark.parametrize("path", generated())
def test_it_is_up_to_date(path):
    assert (ROOT / path).read_text(encoding="utf-8") == generated()[path], "run: python3 dev.py generate"


async def test_the_snapshots_are_what_clients_get(start):
    mcp = await start(toolsets="notes,api,books")
    for toolset in ("notes", "api", "books"):
        snapshot = json.loads(generated()[f"tests/snapshots/{toolset}.json"])
        assert await mcp.using(X_MCP_Toolsets=toolset).tools() == snapshot


if __name__ == "__main__":
    for name, text in generated().items():
        (ROOT / name).write_text(text, encoding="utf-8")
