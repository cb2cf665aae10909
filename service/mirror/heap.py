"""Getting freed memory back from glibc. Left alone, it keeps six times an index's size after a thousand edits."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune() -> None:
    """Have an index writer's 1 MB blocks mapped, and so returned when freed, but not asyncio's 256 KB buffers."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 2**19)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**20)


def trim() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
