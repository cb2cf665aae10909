"""The benchmark's checks. Its figures are never asserted."""

import itertools
import json
import sys

from bench import reads, timing, trial
from bench.accounts import accounts
from bench.servers import OURS, Server
from bench.writes import WRITES
from service.tools import TOOLS
from tests.harness.memos import running_memos
from tests.harness.processes import run


async def test_every_tool_has_a_job(http):
    with running_memos() as memos:
        (account,) = await accounts(http, memos, 100, 1, seed=1)
        timed = {(await anext(job.calls("gateway", account))).tool for job in trial.JOBS}
    assert timed == {tool.name for tool in TOOLS}


async def test_no_job_takes_a_wrong_reply_or_an_empty_promise_for_speed(http):
    with running_memos() as memos:
        ana, ben = await accounts(http, memos, 100, 2, seed=1)
        pages = [[], *([{"uid": account.notes[0].uid, "snippet": "x"}] for account in (ana, ben))]
        promise = 'memos/x {"changed":true,"changed":2,"parent","attached"} Edited deleted Noted 👍 b.txt'
        for jobs, texts in ((reads.TARGETED, [json.dumps({"memos": page}) for page in pages]), (WRITES, [promise])):
            for job, text in itertools.product(jobs, texts):

                async def call(*_, text=text):
                    return text

                (result,) = (await timing.measure(job, [Server(OURS, call)], [ana], 0)).values()
                assert (bool(result.failure), result.per_second) == (True, None), job.name


async def test_the_command_runs_every_job():
    options = ["--memos", 100, "--users", 2, "--seconds", 0.01, "--servers", "gateway", "REST"]
    done = await run([sys.executable, "-m", "bench", *options])
    assert (done.returncode, "fails" in done.stdout + done.stderr) == (0, False), done.stderr
    assert all(f"\n| {job.name} | " in done.stdout for job in trial.JOBS)
