"""Results as Markdown tables."""

from bench.servers import OURS
from bench.trial import COLD, JOBS


def table(head, rows):
    lines = [head, ["---", *["--:"] * (len(head) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n"


def _number(value):
    return "" if value is None else f"{value:,.{1 if value < 10 else 0}f}"


def _cell(timing, text):
    return "fails" if timing and timing.failure else text(timing) if timing and timing.seconds else ""


def _warm(timing):
    return (
        " / ".join(_number(value) or "-" for value in (timing.per_second, timing.ms)) + f" / {timing.reply_bytes:,.0f}"
    )


def figures(results):
    cold = [name for name in COLD if any(name in each for each in results.cold.values())]
    rows = [
        [
            job.name,
            *(_cell(results.warm[job.name].get(name), _warm) for name in results.names),
            _cell(results.warm[job.name].get(OURS), lambda timing: _number(timing.cpu_ms)),
            *(_cell(results.cold[job.name].get(name), lambda timing: _number(timing.ms)) for name in cold),
        ]
        for job in JOBS
        if job.name in results.warm
    ]
    for title, values in (("Peak memory, MB", results.peaks), ("Building the mirrors, s", results.builds)):
        rows.append([title, *(_number(values.get(name)) for name in results.names), *[""] * (1 + len(cold))])
    head = ["Calls a second / ms alone / bytes", *results.names, "CPU, ms", *(f"cold, ms: {name}" for name in cold)]
    return f"### {results.title}\n\n{table(head, rows)}"


def targets(rows):
    """Of pairs of a size and a target's row."""
    lines = [[what, size, figure, limit, "met" if met else "**missed**"] for size, (what, figure, limit, met) in rows]
    return "### Targets\n\n" + table(["One user; over HTTP unless said", "Memos", "Measured", "Target", ""], lines)
