"""Closing a listening socket without breaking a connection."""

import asyncio
import ctypes
import socket
import struct
import sys

_SO_ATTACH_FILTER = 26
# Classic BPF, over the TCP header: load the flags; if SYN is set drop the packet, and otherwise keep it.
_DROP_SYN = ((0x30, 0, 0, 13), (0x45, 0, 1, 0x02), (0x06, 0, 0, 0), (0x06, 0, 0, 0xFFFFFFFF))


async def stop_listening(server: asyncio.Server, settle: float) -> None:
    """Closing resets the connections that the kernel has taken and we have not, and a proxy cannot repeat their POSTs.

    So on Linux new ones are ignored first. They try again in a second, are refused, and go to another replica.
    """
    if sys.platform == "linux":
        program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in _DROP_SYN))
        address = struct.pack("HP", len(_DROP_SYN), ctypes.addressof(program))
        try:
            for listener in server.sockets:
                listener.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, address)
            await asyncio.sleep(settle)
        except OSError:
            pass  # some sandboxes have no socket filters, which leaves that one small race
    server.close()
    await asyncio.sleep(settle)  # for the last connections' requests to arrive
