import ast

from tests.harness.processes import ROOT

DOWNWARD = ["transport", "protocol", "tools", "notebook", "mirror", "memos", "text"]


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_nothing_imports_upward():
    for depth, layer in enumerate(DOWNWARD):
        above = tuple(f"service.{name}." for name in DOWNWARD[:depth])
        assert [name for name in imports(f"service/{layer}") if name.startswith(above)] == []
    for package in ("cache", "metrics"):
        assert [name for name in imports(package) if name.startswith("service")] == []


def test_only_the_protocol_layer_knows_the_sdk():
    users = {layer for layer in DOWNWARD if any(name.startswith("mcp") for name in imports(f"service/{layer}"))}
    assert users == {"protocol"}


def test_tools_reach_memos_only_through_the_notebook():
    reached = {
        name for name in imports("service/tools") if name.startswith(("service.memos", "service.mirror", "cache"))
    }
    assert all(name.startswith(("service.memos.models", "service.memos.search")) for name in reached), reached
