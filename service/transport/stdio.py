"""One client on standard input and output, a message to a line."""

import asyncio
import os
import sys
import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import SimpleQueue

from service.caller import Caller
from service.gateway import Gateway
from service.protocol import messages
from service.protocol.conversation import Conversation


class _Output:
    """Writes on a thread, so that a client which stops reading holds up neither the calls in flight nor the end."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._queue: SimpleQueue[tuple[bytes, asyncio.Future[bool]]] = SimpleQueue()
        threading.Thread(target=self._write, name="stdout", daemon=True).start()

    async def send(self, message: bytes) -> None:
        written: asyncio.Future[bool] = self._loop.create_future()
        self._queue.put((message + b"\n", written))
        if not await written:
            raise ConnectionError

    def _write(self) -> None:
        with suppress(RuntimeError):  # the event loop has ended
            while batch := [self._queue.get(), *(self._queue.get() for _ in range(self._queue.qsize()))]:
                rest = memoryview(b"".join(message for message, _ in batch))
                with suppress(OSError):
                    while rest:
                        rest = rest[os.write(sys.stdout.fileno(), rest) :]
                self._loop.call_soon_threadsafe(self._settle, [written for _, written in batch], not rest)

    @staticmethod
    def _settle(futures: list[asyncio.Future[bool]], written: bool) -> None:
        for future in futures:
            if not future.done():
                future.set_result(written)


class _Lines:
    """Cuts the input into messages. Of a line over the limit it keeps only the start and the end."""

    def __init__(self, conversation: Conversation, output: _Output) -> None:
        self._output = output
        self._conversation = conversation
        self._line = bytearray()

    async def take(self, chunk: bytes) -> None:
        for number, piece in enumerate(chunk.split(b"\n")):
            if number:
                await self._end_line()
            self._line += piece
            del self._line[messages.MAX_BYTES : -messages.END_BYTES]

    async def _end_line(self) -> None:
        line, self._line = bytes(self._line), bytearray()
        try:
            if line and not line.isspace():
                await self._conversation.receive(line)
        except messages.MalformedError as malformed:
            await self._output.send(malformed.reply)


async def serve(gateway: Gateway, caller: Caller, stop: asyncio.Event) -> None:
    """Serve until input ends or `stop` is set, then answer what has been asked."""
    loop = asyncio.get_running_loop()
    output = _Output()
    conversation = Conversation(gateway.server, caller, output.send)
    lines = _Lines(conversation, output)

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
