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
TOOL_CALLS = Counter("memos_gateway_tool_calls", "Tool calls that have ended, well or not.", ["tool"])
TOOL_ERRORS = Counter(
    "memos_gateway_tool_errors",
    "Failed tool calls, by error code and by whose fault it was.",
    ["tool", "code", "fault"],
)
IN_FLIGHT = Gauge("memos_gateway_requests_in_flight", "MCP requests being answered.")
SSE_SESSIONS = Gauge("memos_gateway_sse_sessions", "Open sessions of the legacy SSE transport.")
MEMOS_UP = Gauge("memos_gateway_memos_up", "Whether Memos answered when last asked, as each scrape does.")
MEMOS_SECONDS = Histogram(
    "memos_gateway_memos_request_duration_seconds",
    "Time of one request to Memos, by HTTP status, or 'error' or 'timeout' without one.",
    ["operation", "status"],
    buckets=_SECONDS,
)
MEMOS_IN_FLIGHT = Gauge("memos_gateway_memos_requests_in_flight", "Requests that Memos is answering.", ["lane"])
MEMOS_WAITING = Gauge("memos_gateway_memos_requests_waiting", "Requests that wait for their turn.", ["lane"])
THROTTLED = Counter("memos_gateway_throttled", "Calls turned away to protect Memos and other users.", ["reason"])
for _reason in ("rate_limit", "user_queue", "overload"):
    THROTTLED.labels(_reason)
REFUSED_TOKENS = Counter("memos_gateway_refused_tokens", "Token checks that Memos refused.")
CACHE_LOOKUPS = Counter(
    "memos_gateway_cache_lookups",
    "Cache lookups: a hit, a miss, a miss that shared another's fill, or a bypass while the store is down.",
    ["backend", "result"],
)
CACHE_INVALIDATIONS = Counter(
    "memos_gateway_cache_invalidations", "Times that a user's entries were outdated.", ["cause"]
)
CACHE_BYTES = Gauge("memos_gateway_cache_bytes", "Size of the entries in the in-process cache.")
BROKEN_SEALS = Counter("memos_gateway_broken_seals", "Values from Redis that had been altered, and were ignored.")
REDIS_UP = Gauge("memos_gateway_redis_up", "Whether this connection to Redis is in use.", ["link"])
REDIS_FAILURES = Counter("memos_gateway_redis_failures", "Times that a connection to Redis went down.", ["link"])
REDIS_SECONDS = Histogram(
    "memos_gateway_redis_duration_seconds", "Time of a round trip to Redis.", buckets=_SECONDS[:10]
)
LOCK_SECONDS = Histogram("memos_gateway_lock_wait_seconds", "Time waited for a memo's write lock.", buckets=_SECONDS)
SSE_RELAYED = Counter("memos_gateway_sse_relayed", "SSE messages passed to the replica that holds their session.")
FEED_STREAMS = Gauge("memos_gateway_feed_streams", "Users whose change feed is followed, live or down.", ["state"])
FEED_FAILURES = Counter("memos_gateway_feed_failures", "Change feeds that broke or could not be opened.")
MIRRORS = Gauge("memos_gateway_mirrors", "Users whose memos are mirrored.")
MIRROR_MEMOS = Gauge("memos_gateway_mirror_memos", "Memos in all mirrors.")
MIRROR_BYTES = Gauge("memos_gateway_mirror_bytes", "Estimated size of all mirrors.")
MIRROR_AGE = Gauge("memos_gateway_mirror_age_seconds", "Time since the oldest mirror's last listing began.")
MIRROR_SECONDS = Histogram(
    "memos_gateway_mirror_listing_duration_seconds",
    "Time to list and index an account.",
    ["kind"],
    buckets=_SECONDS[4:],
)
MIRROR_FAILURES = Counter("memos_gateway_mirror_failures", "Listings and fetches of comments that failed.")
MIRROR_EVICTIONS = Counter("memos_gateway_mirror_evictions", "Mirrors dropped.", ["reason"])
for _kind in ("build", "renewal"):
    MIRROR_SECONDS.labels(_kind)
for _reason in ("idle", "memory", "no_room", "replaced"):
    MIRROR_EVICTIONS.labels(_reason)
BUILD_INFO = Gauge("memos_gateway_build_info", "Always 1; the label gives the version.", ["version"])


def exposition() -> bytes:
    return generate_latest(REGISTRY)
