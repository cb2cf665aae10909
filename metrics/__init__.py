"""Prometheus instruments. No label ever holds a user, a token, a memo or a raw path."""

from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    REGISTRY,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
    generate_latest,
)

disable_created_metrics()  # type: ignore[no-untyped-call]

CONTENT_TYPE = CONTENT_TYPE_PLAIN_0_0_4
# OpenTelemetry's advised buckets, after four finer ones: every cache hit would land in its first.
_SECONDS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300)

OPERATION_SECONDS = Histogram(
    "mcp_server_operation_duration_seconds",
    "Time to answer an MCP request.",
    ["mcp_method_name", "gen_ai_tool_name", "error_type", "mcp_protocol_version"],
    buckets=_SECONDS,
)
HTTP_SECONDS = Histogram(
    "http_server_request_duration_seconds",
    "Time to answer an HTTP request.",
    ["http_request_method", "http_route", "http_response_status_code"],
    buckets=_SECONDS,
)
TOOL_ERRORS = Counter(
    "memos_gateway_tool_errors",
    "Failed tool calls, by error code and by whose fault it was.",
    ["tool", "code", "fault"],
)
IN_FLIGHT = Gauge("memos_gateway_requests_in_flight", "MCP requests being answered.")
SSE_SESSIONS = Gauge("memos_gateway_sse_sessions", "Open sessions of the legacy SSE transport.")
MEMOS_SECONDS = Histogram(
    "memos_gateway_memos_request_duration_seconds",
    "Time of one request to Memos, by HTTP status, or 'error' or 'timeout' without one.",
    ["operation", "status"],
    buckets=_SECONDS,
)
REFUSED_TOKENS = Counter("memos_gateway_refused_tokens", "Token checks that Memos refused.")
CACHE_LOOKUPS = Counter(
    "memos_gateway_cache_lookups",
    "Cache lookups: a hit, a miss, or a miss that shared another's fill.",
    ["backend", "result"],
)
CACHE_INVALIDATIONS = Counter("memos_gateway_cache_invalidations", "Times that a user's entries were outdated.")
CACHE_BYTES = Gauge("memos_gateway_cache_bytes", "Size of the entries in the in-process cache.")
BUILD_INFO = Gauge("memos_gateway_build_info", "Always 1; the label gives the version.", ["version"])


def exposition() -> bytes:
    return generate_latest(REGISTRY)
