"""The manual keeps up with the code."""

import json
import re

from prometheus_client import REGISTRY

from service.settings import Settings
from tests.harness.processes import ROOT

PAGES = {path: path.read_text(encoding="utf-8") for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}


def page(name):
    return PAGES[ROOT / "docs" / name]


def test_the_settings_page_lists_the_settings():
    listed = set(re.findall(r"^\| `([A-Z_]+)` ", page("settings.md"), re.MULTILINE))
    assert listed == {name.upper() for name in Settings.model_fields}


def test_the_monitoring_page_lists_the_metrics():
    ours = {family.name for family in REGISTRY.collect() if not family.name.startswith(("python_", "process_"))}
    assert set(re.findall(r"^\| `((?:mcp|http|memos)_\w+?)(?:_total)?` ", page("monitoring.md"), re.MULTILINE)) == ours


def test_links_lead_somewhere_and_json_parses():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            linked = (path.parent / target).resolve() if target else path
            assert linked.exists(), f"{path.name}: {target}"
            headings = re.findall(r"^#+ (.*)", PAGES.get(linked, ""), re.MULTILINE)
            assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor
        for block in re.findall(r"```json\n(.*?)```", text, re.DOTALL):
            assert json.loads(block)
