"""One client on standard input and output, a message to a line."""

import asyncio
import sys
import threading
from concurrent.futures import CancelledError
from contextlib import suppress

from service.caller import Caller
from service.gateway import Gateway
from service.protocol import messages
from service.protocol.conversation import Conversation


async def serve(gateway: Gateway, caller: Caller, stop: asyncio.Event) -> None:
    """Serve until input ends or `stop` is set, then answer what has been asked."""
    loop = asyncio.get_running_loop()
    conversation = Conversation(gateway.server, caller)

    async def send(message: bytes) -> None:
        try:
            sys.stdout.buffer.write(message + b"\n")
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            stop.set()

    async def take(line: bytes | None) -> None:
        try:
            if line is None:
                await send(messages.refusal(messages.TOO_LARGE))
            elif line.strip():
                await conversation.receive(line)
        except messages.MalformedError as malformed:
            await send(malformed.reply)

    def read() -> None:
        # A file of its own: at exit Python would wait for the lock that this thread holds on sys.stdin.
        with (
            open(sys.stdin.fileno(), "rb", closefd=False) as lines,
            suppress(ConnectionError, CancelledError, RuntimeError),
        ):
            while line := lines.readline(messages.MAX_BYTES + 1):
                fits = len(line) <= messages.MAX_BYTES
                while not fits and line and not line.endswith(b"\n"):
                    line = lines.readline(2**20)
                asyncio.run_coroutine_threadsafe(take(line if fits else None), loop).result()
            loop.call_soon_threadsafe(stop.set)

    # A thread, because the event loop cannot watch a redirected file, or any standard input on Windows.
    threading.Thread(target=read, name="stdin", daemon=True).start()
    async with asyncio.TaskGroup() as group:
        group.create_task(conversation.run(send))
        await stop.wait()
        await conversation.finish(gateway.patience)
