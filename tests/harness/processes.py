"""Starting programs, and waiting for them."""

import asyncio
import inspect
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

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


class Server:
    """A program that listens on a port, and that can be stopped, frozen and started again."""

    def __init__(self, command, port, env, log):
        self.command, self.port, self.env, self._log = list(map(str, command)), port, env, log
        self.url = f"http://127.0.0.1:{port}"
        self.process = None

    def start(self):
        with self._log.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(self.command, env=self.env, cwd=ROOT, **streams)
        give_up = time.monotonic() + 60
        while not _accepts(self.port):
            assert self.process.poll() is None, f"{self.command[0]} exited:\n{self.output()}"
            assert time.monotonic() < give_up, f"{self.command[0]} did not listen:\n{self.output()}"
            time.sleep(0.02)

    def output(self):
        return self._log.read_text(encoding="utf-8")

    def stop(self):
        """Asks it to end, and gives its exit status."""
        self.process.terminate()
        return self.process.wait(40)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def frozen(self):
        process = psutil.Process(self.process.pid)
        process.suspend()
        try:
            yield
        finally:
            process.resume()


@contextmanager
def serving(command, port, env=None):
    """Runs a Server until the block ends."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(command, port, env or environment(), Path(folder, "log"))
        try:
            server.start()
            yield server
        finally:
            if server.process:
                server.kill()


def running_gateway(**settings):
    port = free_port()
    return serving([*GATEWAY, "--http", "--port", port], port, environment(**settings))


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
    """The first true value of `check`, which may be async."""
    async with asyncio.timeout(seconds):
        while True:
            value = check()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            await asyncio.sleep(0.02)
