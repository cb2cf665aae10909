"""Suggestions for the arguments of prompts."""

from typing import get_args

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


async def suggest(notebooks: Notebooks, caller: Caller, argument: str, typed: str) -> list[str]:
    if argument != "tags":
        start = typed.strip().lower().replace(" ", "_")
        return [choice for choice in _CHOICES.get(argument, ()) if choice.lower().startswith(start)]
    before, comma, last = typed.rpartition(",")
    start = tags.key(last.strip().lstrip("#"))
    counts, _ = await notebooks.use(caller, lambda notebook: notebook.reads.tags())
    return [f"{before}{comma}{tag.name}" for tag in counts if tag.key.startswith(start)]
