"""One client on standard input and output, a message to a line."""

import asyncio
import os
import sys
import threading
from concurrent.futures import CancelledError
from contextlib import suppress

from service.caller import Caller
from service.gateway import Gateway
from service.protocol import messages
from service.protocol.conversation import Conversation


async def _send(message: bytes) -> None:
    sys.stdout.buffer.write(message + b"\n")
    sys.stdout.buffer.flush()


class _Lines:
    """Cuts the input into messages. Of a line over the limit it keeps only enough to know that."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._line = bytearray()

    async def take(self, chunk: bytes) -> None:
        for number, piece in enumerate(chunk.split(b"\n")):
            if number:
                await self._end_line()
            if len(self._line) <= messages.MAX_BYTES:
                self._line += piece

    async def _end_line(self) -> None:
        line, self._line = bytes(self._line), bytearray()
        try:
            if len(line) > messages.MAX_BYTES:
                await _send(messages.refusal(messages.TOO_LARGE))
            elif line and not line.isspace():
                await self._conversation.receive(line)
        except messages.MalformedError as malformed:
            await _send(malformed.reply)


async def serve(gateway: Gateway, caller: Caller, stop: asyncio.Event) -> None:
    """Serve until input ends or `stop` is set, then answer what has been asked."""
    loop = asyncio.get_running_loop()
    conversation = Conversation(gateway.server, caller, _send)
    lines = _Lines(conversation)

    def read() -> None:
        with suppress(CancelledError, RuntimeError):  # the event loop has ended
            with suppress(OSError):
                # Not through sys.stdin: at exit Python would wait for the lock that this thread holds on it.
                while chunk := os.read(sys.stdin.fileno(), 2**16):
                    asyncio.run_coroutine_threadsafe(lines.take(chunk), loop).result()
                asyncio.run_coroutine_threadsafe(lines.take(b"\n"), loop).result()
            loop.call_soon_threadsafe(stop.set)

    async def finish() -> None:
        await stop.wait()
        await conversation.finish(gateway.patience)

    # A thread, because the event loop cannot watch a redirected file, or any standard input on Windows.
    threading.Thread(target=read, name="stdin", daemon=True).start()
    finishing = asyncio.create_task(finish())
    with suppress(ConnectionError):
        await conversation.run()
    finishing.cancel()
