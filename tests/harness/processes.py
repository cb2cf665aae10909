"""Starting programs, and waiting for them."""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from service.settings import Settings

ROOT = Path(__file__).resolve().parents[2]
GATEWAY = [sys.executable, "-m", "service"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(**settings):
    """This process's environment without the developer's own gateway settings, plus those given."""
    kept = {name: value for name, value in os.environ.items() if name.lower() not in Settings.model_fields}
    return kept | {name: str(value) for name, value in settings.items()}


@contextmanager
def serving(command, port, env=None, cwd=ROOT):
    """Runs a server until the block ends. `process.output()` is what it has printed."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("wb") as log:
        process = subprocess.Popen(
            list(map(str, command)), env=env or environment(), cwd=cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        process.output = Path(folder, "log").read_text
        try:
            give_up = time.monotonic() + 60
            while not _accepts(port):
                assert process.poll() is None, f"{command[0]} exited:\n{process.output()}"
                assert time.monotonic() < give_up, f"{command[0]} did not listen:\n{process.output()}"
                time.sleep(0.02)
            yield process
        finally:
            process.terminate()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def run(command, env=None, cwd=ROOT, stdin=""):
    """Runs a program to its end without blocking the event loop, which may be serving it."""
    return await asyncio.to_thread(
        subprocess.run,
        list(map(str, command)),
        env=env or environment(),
        cwd=cwd,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=170,
    )


async def eventually(check, seconds=10):
    """The first true value of the async function `check`."""
    async with asyncio.timeout(seconds):
        while True:
            if value := await check():
                return value
            await asyncio.sleep(0.02)
