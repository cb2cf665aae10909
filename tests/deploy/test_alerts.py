"""promtool shows each alert firing, and staying quiet in the case that is nearest to it."""

import re

import pytest
import yaml
from prometheus_client import REGISTRY

from tests.deploy.values import URL
from tests.harness import programs
from tests.harness.kubernetes import CHART, Helm, call, succeeded
from tests.harness.processes import ROOT

RULES = yaml.safe_load((CHART / "files/alerts.yaml").read_text())["groups"][0]["rules"]
_CALLS = "memos_gateway_tool_calls_total{}"
_FAULTS = 'memos_gateway_tool_errors_total{fault="upstream"}'
_MEMOS = 'memos_gateway_memos_up{instance="%s"}'
_EVICTED = 'memos_gateway_mirror_evictions_total{reason="%s"}'
_REFUSED = "memos_gateway_refused_tokens_total{}"


def latency(quick, slow, tool="search"):
    """So many calls a minute that take under 1 s, and from 5 to 10 s."""
    bucket = 'mcp_server_operation_duration_seconds_bucket{mcp_method_name="tools/call",gen_ai_tool_name="%s",le="%s"}'
    counts = {"1.0": quick, "5.0": quick, "10.0": quick + slow, "+Inf": quick + slow}
    return {_CALLS: f"0+{quick + slow}x400", **{bucket % (tool, le): f"0+{n}x400" for le, n in counts.items()}}


# The alert, whether it fires in minute 400, why, and the series, with a sample a minute.
CASES = [
    ("Down", True, "all down", {'up{instance="a"}': "1x395 0x5", 'up{instance="b"}': "1x395 0x5"}),
    ("Down", True, "no pods", {'up{instance="a"}': "1x390 stale"}),
    ("Down", False, "one of two down", {'up{instance="a"}': "1x400", 'up{instance="b"}': "0x400"}),
    ("Down", False, "a blip", {'up{instance="a"}': "1x399 0"}),
    ("CallsFailing", True, "an outage", {_CALLS: "0+10x400", _FAULTS: "0x384 10+10x15"}),
    ("CallsFailing", False, "a slow burn", {_CALLS: "0+10x400", _FAULTS: "0+1x400"}),
    ("CallsKeepFailing", True, "a slow burn", {_CALLS: "0+10x400", _FAULTS: "0+1x400"}),
    ("CallsKeepFailing", False, "within the budget", {_CALLS: "0+100x400", _FAULTS: "0+1x400"}),
    ("CallsKeepFailing", False, "a blip", {_CALLS: "0x379 12+1x20", _FAULTS: "0x379 12x20"}),
    ("ReplicaDown", True, "crashing", {'up{instance="a"}': "1x400", 'up{instance="b"}': "1x360" + " 0 1" * 20}),
    ("ReplicaDown", False, "a restart", {'up{instance="a"}': "1x400", 'up{instance="b"}': "1x380 0 0 1x17"}),
    ("CallsFailing", False, "over since 35 minutes", {_CALLS: "0+10x400", _FAULTS: "0+10x365 3650x35"}),
    ("CallsFailing", False, "too few", {_CALLS: "0x395 1+1x4", _FAULTS: "0x395 1+1x4"}),
    (
        "CallsFailing",
        False,
        "the callers' fault",
        {_CALLS: "0+9x400", _FAULTS.replace("upstream", "caller"): "0+9x400"},
    ),
    ("Slow", True, "one in ten", latency(9, 1)),
    ("Slow", False, "one in fifty", latency(49, 1)),
    ("Slow", False, "too few", latency(0, 1)),
    ("Slow", False, "renames", latency(0, 9, "rename_tag")),
    ("MemosUnreachable", True, "for one", {_MEMOS % "a": "1x400", _MEMOS % "b": "1x390 0x9"}),
    ("MemosUnreachable", False, "a restart", {_MEMOS % "a": "1x396 0 1x3"}),
    (
        "RedisDown",
        True,
        "for one",
        {'memos_gateway_redis_up{link="a"}': "1x400", 'memos_gateway_redis_up{link="b"}': "1x390 0x9"},
    ),
    ("RedisDown", False, "a restart", {"memos_gateway_redis_up{}": "1x396 0 1x3"}),
    ("MirrorsDoNotFit", True, "pushed out", {_EVICTED % "memory": "0+1x400"}),
    ("MirrorsDoNotFit", False, "idle users", {_EVICTED % "idle": "0+1x400"}),
    ("TokensRefused", True, "a flood", {_REFUSED: "0+30x400"}),
    ("TokensRefused", False, "a mistyped one", {_REFUSED: "0+3x400"}),
]


def unit_test(labels, name, fires, why, series):
    alerts = f'count(ALERTS{{alertname="MemosGateway{name}", alertstate="firing"}}) or vector(0)'
    return {
        "name": f"{name}: {why}",
        "interval": "1m",
        "input_series": [{"series": key.replace("{", f"{{{labels},"), "values": series[key]} for key in series],
        "promql_expr_test": [{"expr": alerts, "eval_time": "400m", "exp_samples": [{"value": int(fires)}]}],
    }


@pytest.mark.parametrize("source", ["file", "chart"])
def test_each_alert_fires_and_stays_quiet(tmp_path, source):
    rules, labels = CHART / "files/alerts.yaml", 'job="memos-gateway"'
    if source == "chart":
        rules, labels = tmp_path / "rules.yaml", 'job="team-memos-gateway",namespace="notes"'
        manifests = Helm(4).render(URL | {"serviceMonitor": {"enabled": True}, "prometheusRule": {"enabled": True}})
        rules.write_text(yaml.safe_dump(manifests["PrometheusRule/team-memos-gateway"]["spec"]))
    tests = {"rule_files": [str(rules)], "tests": [unit_test(labels, *case) for case in CASES]}
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump(tests))
    assert "SUCCESS" in succeeded(call(programs.program("promtool"), "test", "rules", tmp_path / "tests.yaml"))


def test_each_alert_has_cases_a_runbook_entry_and_real_metrics():
    entries = re.findall(r"^## (MemosGateway\w+)", (ROOT / "docs/runbook.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert entries == [rule["alert"] for rule in RULES]
    assert {(f"MemosGateway{case[0]}", case[1]) for case in CASES} == {(n, f) for n in entries for f in (True, False)}
    known = {family.name for family in REGISTRY.collect()} | {"up"}
    for rule in RULES:
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}"
        assert set(re.findall(r"(\w+?)(?:_total|_count|_bucket)?\{", rule["expr"])) <= known
