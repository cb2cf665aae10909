"""The one time limit of a call."""

import asyncio


class Deadline:
    """A point in the event loop's time."""

    __slots__ = ("at", "seconds")

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.at = asyncio.get_running_loop().time() + seconds

    @property
    def left(self) -> float:
        return self.at - asyncio.get_running_loop().time()


class EachRequest(Deadline):
    """For work in the background, which may take any time as long as each of its requests is answered."""

    @property
    def left(self) -> float:
        return self.seconds
