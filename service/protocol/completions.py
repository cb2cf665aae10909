"""Suggestions for the arguments of prompts."""

from typing import get_args

import orjson

from service.caller import Caller
from service.memos.models import Visibility
from service.notebook.notebook import Notebooks
from service.text import tags
from service.text.dates import WEEKDAYS

_CHOICES = {
    "date": ("today", "yesterday", "tomorrow", *(f"{which}_{day}" for which in ("last", "next") for day in WEEKDAYS)),
    "period": ("today", "week", "month", "year"),
    "visibility": get_args(Visibility),
}


def _names(counts: list[tags.TagCount], _stopped_at: int | None) -> bytes:
    return orjson.dumps([tag.name for tag in counts])


async def suggest(notebooks: Notebooks, caller: Caller, argument: str, typed: str) -> list[str]:
    if argument != "tags":
        start = typed.strip().lower().replace(" ", "_")
        return [choice for choice in _CHOICES.get(argument, ()) if choice.lower().startswith(start)]
    before, comma, last = typed.rpartition(",")
    start = tags.key(last.strip().lstrip("#"))
    names = await notebooks.use(caller, lambda notebook: notebook.reads.tags(_names, "names"))
    return [f"{before}{comma}{name}" for name in orjson.loads(names) if tags.key(name).startswith(start)]
