"""Logging, to stderr, that cannot hold a token or a note."""

import logging
import traceback
from types import TracebackType


class _Formatter(logging.Formatter):
    """Gives an exception's type and place but not its text, which may quote a request."""

    def formatException(
        self, info: tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]
    ) -> str:
        return "".join(traceback.format_tb(info[2])) + type(info[1]).__qualname__


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)s %(message)s"))
    # Below ERROR, libraries log the messages that pass through them.
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    for package in ("service", "cache"):
        logging.getLogger(package).setLevel(level.upper())
