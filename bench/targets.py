"""The project's targets, each as a row: what, the figure, the limit, and whether it is met."""

import statistics
from contextlib import suppress

from bench.servers import BUILT_IN, NODE, NODE_STDIO, OURS, REDIS, REST, STDIO
from bench.writes import WRITES

_SEARCH = {1000: 3, 10_000: 20, 100_000: 100}
_RATIOS = {
    "search, new word": _SEARCH,
    "search, new tag": _SEARCH,
    "search, new dates": _SEARCH,
    "get, new": {1000: 2, 10_000: 20, 100_000: 100},
    "search, repeated": {1000: 10, 10_000: 100, 100_000: 1000},
    "tags, repeated": {1000: 6, 10_000: 6},
}
_NOT_TIMED = (KeyError, ValueError, TypeError)
"""A server or a job was left out."""


def _at_least(what, figure, limit, unit="x"):
    return what, f"{figure:,.1f}{unit}", f"at least {limit:,}{unit}", figure >= limit


def _at_most(what, figure, limit, unit):
    return what, f"{figure:,.{2 if figure < 10 else 0}f}{unit}", f"at most {limit:,}{unit}", figure <= limit


def _right(results, job, *names):
    return [each for name, each in results.warm[job].items() if name in names and not each.failure]


def _speeds(results):
    rows = [job for job in _RATIOS if results.size in _RATIOS[job] and job in results.warm]
    for job in rows:
        with suppress(*_NOT_TIMED):
            peer = max(each.per_second for each in _right(results, job, NODE, BUILT_IN))
            yield _at_least(
                f"{job}, to the faster peer", results.warm[job][OURS].per_second / peer, _RATIOS[job][results.size]
            )
    with suppress(*_NOT_TIMED):
        share, job = min(
            (results.warm[job][REDIS].per_second / results.warm[job][OURS].per_second, job) for job in rows
        )
        yield _at_least(f"With Redis, the lowest share ({job})", 100 * share, 60, "%")


def _writes(results):
    with suppress(*_NOT_TIMED):
        timed = {job.name: results.warm[job.name] for job in WRITES if REST in results.warm.get(job.name, ())}
        # Calls of one round are compared with each other, as Memos' own times drift.
        over = {
            job: 1000
            * statistics.median(
                ours - 1.1 * rest for ours, rest in zip(each[OURS].seconds, each[REST].seconds, strict=True)
            )
            for job, each in timed.items()
        }
        worst, within = max(over, key=over.get), sum(ms <= 1 for ms in over.values())
        yield _at_most(
            f"Slowest write beyond REST + 10% ({worst}; {within} of {len(over)} within)", over[worst], 1, " ms"
        )


def _at_ten_thousand(results):
    with suppress(*_NOT_TIMED):
        job = "search, after a write"
        peer = min(each.ms for each in _right(results, job, NODE, BUILT_IN))
        yield _at_least(f"{job}, to the faster peer", peer / results.warm[job][OURS].ms, 2)
    for where, ours, theirs in (("", OURS, NODE), (" on stdio", STDIO, NODE_STDIO)):
        with suppress(*_NOT_TIMED):
            yield _at_most(f"Peak memory{where}, of Node's", 100 * results.peaks[ours] / results.peaks[theirs], 50, "%")
    with suppress(*_NOT_TIMED):
        ours, theirs = (results.warm["tags, repeated"][name].per_second for name in (STDIO, NODE_STDIO))
        yield _at_least("tags, repeated, on stdio, to Node on stdio", ours / theirs, 6)
    for peer, limit in ((NODE, 100), (BUILT_IN, 35)):
        with suppress(*_NOT_TIMED):
            ours, theirs = (results.warm["search, repeated"][name].sizes[0] for name in (OURS, peer))
            yield _at_most(f"A page of 20, of {peer}'s", 100 * ours / theirs, limit, "%")
    with suppress(*_NOT_TIMED):
        cpu, job = max(
            (each[OURS].cpu_ms, job) for job, each in results.warm.items() if not job.startswith("rename_tag")
        )
        yield _at_most(f"Most CPU for a call ({job})", cpu, 50, " ms")


def of(results):
    if results.users == 1:
        yield from _speeds(results)
        yield from _writes(results)
        yield from _at_ten_thousand(results) if results.size == 10_000 else ()


def of_start_up(seconds):
    node = f"; Node {1000 * seconds[NODE_STDIO]:.0f} ms" if NODE_STDIO in seconds else ""
    ours, bare = (f"{1000 * seconds[name]:.0f} ms" for name in (STDIO, "import"))
    what = f"First stdio reply ({ours}{node}), to the SDK's import ({bare})"
    return _at_most(what, seconds[STDIO] / seconds["import"], 1.15, "x")
