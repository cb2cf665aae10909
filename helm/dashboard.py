"""Writes files/dashboard.json. In a query, `$ours` stands for the matchers of the chosen replicas."""

import json
from pathlib import Path
from typing import NamedTuple

PATH = Path(__file__).parent / "files" / "dashboard.json"
_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
_CALLS = "mcp_server_operation_duration_seconds"
_TOOL = 'mcp_method_name="tools/call"'
_MEMOS = "memos_gateway_memos_request_duration_seconds"
_CALLED = "memos_gateway_tool_calls_total"
_ERRORS = "memos_gateway_tool_errors_total"
_LOOKUPS = "memos_gateway_cache_lookups_total"


class Panel(NamedTuple):
    title: str
    description: str
    unit: str
    queries: dict[str, str]
    """By legend."""
    steps: tuple[tuple[float | None, str], ...] = ()
    """With these colours, each from its value up, the panel is a single figure."""


def rate(name: str, by: str = "", only: str = "") -> str:
    return f"sum{f' by ({by}) ' if by else ''}(rate({name}{{$ours{only and ', '}{only}}}[$__rate_interval]))"


def level(name: str, by: str = "instance") -> str:
    return f"sum by ({by}) ({name}{{$ours}})"


def quantile(share: float, name: str, by: str = "", only: str = "") -> str:
    return f"histogram_quantile({share}, {rate(f'{name}_bucket', f'le, {by}' if by else 'le', only)})"


def overall(query: str) -> str:
    """Over the whole time shown, as a team may make no call for minutes."""
    return query.replace("rate(", "increase(").replace("$__rate_interval", "$__range")


_FAULT_RATIO = rate(_ERRORS, only='fault!="caller"') + f" / {rate(_CALLED)}"
_HIT_RATIO = rate(_LOOKUPS, only='result=~"hit|shared"') + f" / {rate(_LOOKUPS)}"
_UP = ((None, "red"), (1, "green"))
_PLAIN = ((None, "text"),)

ROWS = {
    "Overview": [
        Panel(
            "Replicas up",
            "Replicas that Prometheus can scrape.",
            "none",
            {"up": "sum(up{$ours}) or vector(0)"},
            _UP,
        ),
        Panel(
            "Memos", "Whether every replica reaches Memos.", "bool", {"up": "min(memos_gateway_memos_up{$ours})"}, _UP
        ),
        Panel(
            "Redis", "Whether every replica can use Redis.", "bool", {"up": "min(memos_gateway_redis_up{$ours})"}, _UP
        ),
        Panel(
            "Tool calls",
            "In the time shown, as are the next three.",
            "short",
            {"calls": f"round({overall(rate(_CALLED))})"},
            _PLAIN,
        ),
        Panel(
            "Faults",
            "The share of tool calls that fail through no fault of their callers.",
            "percentunit",
            {"faults": overall(_FAULT_RATIO)},
            ((None, "green"), (0.01, "orange"), (0.06, "red")),
        ),
        Panel(
            "Latency, p95",
            "Nineteen in twenty tool calls are faster than this.",
            "s",
            {"p95": overall(quantile(0.95, _CALLS, only=_TOOL))},
            ((None, "green"), (2, "orange")),
        ),
        Panel(
            "Cache hits",
            "The share of reads that the cache answers. The mirror answers most others.",
            "percentunit",
            {"hits": overall(_HIT_RATIO)},
            _PLAIN,
        ),
        Panel(
            "Active users",
            "Users who called in the last 15 minutes, on the replica that has most.",
            "none",
            {"users": f"max({level('memos_gateway_feed_streams')})"},
            _PLAIN,
        ),
    ],
    "Tools": [
        Panel(
            "Calls by tool",
            "Tool calls a second.",
            "reqps",
            {"{{tool}}": rate(_CALLED, "tool")},
        ),
        Panel(
            "Faults by tool",
            "Failures that are the fault of Memos or Redis (upstream), or of the gateway.",
            "reqps",
            {"{{tool}}": rate(_ERRORS, "tool", 'fault!="caller"')},
        ),
        Panel(
            "Latency by tool, p95",
            "Nineteen in twenty calls are faster than this.",
            "s",
            {"{{gen_ai_tool_name}}": quantile(0.95, _CALLS, "gen_ai_tool_name", _TOOL)},
        ),
        Panel(
            "Errors by code",
            "All failed calls. Some that are the caller's fault are normal: a model tries again.",
            "reqps",
            {"{{code}} ({{fault}})": rate(_ERRORS, "code, fault")},
        ),
        Panel(
            "Latency", "Of all tool calls.", "s", {f"p{n}": quantile(n / 100, _CALLS, only=_TOOL) for n in (50, 95, 99)}
        ),
        Panel(
            "HTTP replies",
            "On the MCP paths. 401 is a missing token, and 405 a client's look for a stream.",
            "reqps",
            {
                "{{http_response_status_code}}": rate(
                    "http_server_request_duration_seconds_count",
                    "http_response_status_code",
                    'http_route=~"/mcp.*|/sse.*"',
                )
            },
        ),
    ],
    "Memos": [
        Panel(
            "Requests to Memos",
            "By HTTP status; error and timeout had none.",
            "reqps",
            {"{{status}}": rate(f"{_MEMOS}_count", "status")},
        ),
        Panel(
            "Memos latency, p95",
            "By operation. It grows with the memos of the whole instance.",
            "s",
            {"{{operation}}": quantile(0.95, _MEMOS, "operation")},
        ),
        Panel(
            "Waiting for Memos",
            "Requests that wait for their turn, by lane. A lasting queue means that Memos is the limit.",
            "none",
            {"{{lane}}": level("memos_gateway_memos_requests_waiting", "lane")},
        ),
        Panel(
            "Throttled calls",
            "Calls turned away by RATE_LIMIT, or because a queue for Memos was full.",
            "reqps",
            {"{{reason}}": rate("memos_gateway_throttled_total", "reason")},
        ),
        Panel(
            "Refused tokens",
            "Token checks that Memos refused.",
            "reqps",
            {"refused": rate("memos_gateway_refused_tokens_total")},
        ),
        Panel(
            "Change feeds",
            "Users whose edits in Memos show at once (live), or only after CACHE_TTL (down).",
            "none",
            {"{{state}}": level("memos_gateway_feed_streams", "state")},
        ),
    ],
    "Cache and Redis": [
        Panel(
            "Cache hit ratio",
            "A miss that shares another caller's counts as a hit.",
            "percentunit",
            {"hits": _HIT_RATIO},
        ),
        Panel(
            "Cache lookups",
            "By result. A bypass is a read while Redis is down.",
            "ops",
            {"{{result}}": rate(_LOOKUPS, "result")},
        ),
        Panel(
            "Invalidations",
            "Times that a user's entries were outdated, by a write here or an event from Memos.",
            "ops",
            {"{{cause}}": rate("memos_gateway_cache_invalidations_total", "cause")},
        ),
        Panel(
            "Redis up",
            "Whether each replica can use Redis. Empty without Redis.",
            "bool",
            {"{{instance}}": "min by (instance) (memos_gateway_redis_up{$ours})"},
        ),
        Panel(
            "Redis and lock latency, p99",
            "A round trip to Redis, and the wait for a memo's write lock.",
            "s",
            {
                "Redis": quantile(0.99, "memos_gateway_redis_duration_seconds"),
                "lock": quantile(0.99, "memos_gateway_lock_wait_seconds"),
            },
        ),
        Panel(
            "Redis failures",
            "Connections that went down, and values that had been altered.",
            "ops",
            {
                "lost connections": rate("memos_gateway_redis_failures_total"),
                "altered values": rate("memos_gateway_broken_seals_total"),
            },
        ),
    ],
    "Mirrors": [
        Panel(
            "Mirrored users",
            "Each replica mirrors the memos of those who call it.",
            "none",
            {"{{instance}}": level("memos_gateway_mirrors")},
        ),
        Panel(
            "Mirrored memos",
            "In all of a replica's mirrors.",
            "short",
            {"{{instance}}": level("memos_gateway_mirror_memos")},
        ),
        Panel(
            "Mirror memory",
            "The estimate that MIRROR_MEMORY_MB bounds.",
            "bytes",
            {"{{instance}}": level("memos_gateway_mirror_bytes")},
        ),
        Panel(
            "Mirror age",
            "Since the oldest mirror was listed. It rises while its user is away.",
            "s",
            {"{{instance}}": level("memos_gateway_mirror_age_seconds")},
        ),
        Panel(
            "Listing time, p95",
            "To list and index an account, at first (build) and later (renewal).",
            "s",
            {"{{kind}}": quantile(0.95, "memos_gateway_mirror_listing_duration_seconds", "kind")},
        ),
        Panel(
            "Mirrors dropped, and failures",
            "memory and no_room mean that MIRROR_MEMORY_MB is too small.",
            "ops",
            {
                "{{reason}}": rate("memos_gateway_mirror_evictions_total", "reason"),
                "failed listings": rate("memos_gateway_mirror_failures_total"),
                "failed feeds": rate("memos_gateway_feed_failures_total"),
            },
        ),
    ],
    "Replicas": [
        Panel(
            "Replicas by version",
            "Two versions show during an upgrade.",
            "none",
            {"{{version}}": level("memos_gateway_build_info", "version")},
        ),
        Panel(
            "Calls by replica",
            "Tool calls a second.",
            "reqps",
            {"{{instance}}": rate(_CALLED, "instance")},
        ),
        Panel(
            "In flight",
            "MCP requests being answered, and open sessions of the legacy SSE transport.",
            "none",
            {
                "{{instance}}": level("memos_gateway_requests_in_flight"),
                "SSE sessions": "sum(memos_gateway_sse_sessions{$ours})",
            },
        ),
        Panel(
            "CPU",
            "Of one core, which is about all that a replica can use.",
            "percentunit",
            {"{{instance}}": rate("process_cpu_seconds_total", "instance")},
        ),
        Panel("Memory", "Resident.", "bytes", {"{{instance}}": level("process_resident_memory_bytes")}),
        Panel(
            "Open files",
            "Mostly connections: clients, and a change feed for each active user.",
            "none",
            {"{{instance}}": level("process_open_fds")},
        ),
    ],
}


def _panel(panel: Panel) -> dict[str, object]:
    targets = [
        {
            "refId": letter,
            "datasource": _SOURCE,
            "legendFormat": legend,
            "expr": query.replace("$ours", 'job=~"$job", instance=~"$instance", namespace=~"$namespace"'),
            **({"instant": True, "range": False} if panel.steps else {}),
        }
        for letter, (legend, query) in zip("ABC", panel.queries.items(), strict=False)
    ]
    defaults: dict[str, object] = {"unit": panel.unit, "min": 0}
    options: dict[str, object] = {"tooltip": {"mode": "multi", "sort": "desc", "hideZeros": True}}
    if panel.steps:
        steps = [{"value": value, "color": colour} for value, colour in panel.steps]
        no_calls = {"type": "special", "options": {"match": "null+nan", "result": {"text": "none", "color": "text"}}}
        defaults |= {"thresholds": {"mode": "absolute", "steps": steps}, "mappings": [no_calls]}
        options = {"graphMode": "none", "reduceOptions": {"calcs": ["lastNotNull"]}}
    return {
        "type": "stat" if panel.steps else "timeseries",
        "title": panel.title,
        "description": panel.description,
        "datasource": _SOURCE,
        "fieldConfig": {"defaults": defaults, "overrides": []},
        "options": options,
        "targets": targets,
    }


def _variable(name: str, series: str, everything: bool) -> dict[str, object]:
    return {
        "type": "query",
        "name": name,
        "label": name.title(),
        "datasource": _SOURCE,
        "query": f"label_values({series}, {name})",
        "refresh": 2,
        "sort": 1,
        "multi": True,
        "includeAll": everything,
        "allValue": ".*" if name == "namespace" else ".+",  # outside Kubernetes there is none
        **({"current": {"text": "All", "value": "$__all"}} if everything else {}),
    }


def text() -> str:
    panels: list[dict[str, object]] = []
    top = 0
    for title, row in ROWS.items():
        panels.append({"type": "row", "title": title, "gridPos": {"x": 0, "y": top, "w": 24, "h": 1}})
        width, height = (3, 4) if row[0].steps else (8, 8)
        for place, panel in enumerate(row):
            line, left = divmod(place * width, 24)
            panels.append(
                _panel(panel) | {"gridPos": {"x": left, "y": top + 1 + line * height, "w": width, "h": height}}
            )
        top += 1 + (line + 1) * height
    variables = [
        {"type": "datasource", "name": "datasource", "label": "Data source", "query": "prometheus"},
        # "All" jobs would take in other programs' `up` and `process_*`.
        _variable("job", "memos_gateway_build_info", everything=False),
        _variable("namespace", 'memos_gateway_build_info{job=~"$job"}', everything=True),
        _variable("instance", 'memos_gateway_build_info{job=~"$job", namespace=~"$namespace"}', everything=True),
    ]
    dashboard = {
        "uid": "memos-gateway",
        "title": "memos-gateway",
        "tags": ["mcp", "memos"],
        "schemaVersion": 39,
        "editable": False,
        "graphTooltip": 1,
        "refresh": "30s",
        "time": {"from": "now-3h", "to": "now"},
        "templating": {"list": variables},
        "panels": [{"id": number} | panel for number, panel in enumerate(panels, 1)],
    }
    return json.dumps(dashboard, indent=1) + "\n"


if __name__ == "__main__":
    PATH.write_text(text(), encoding="utf-8")
