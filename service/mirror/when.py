"""A memo's date as tokens, so that a question which names a day, month or year favours the memos written then."""

import re
from datetime import date
from functools import lru_cache

from service.text.dates import DAY, MONTHS, iso, place_of

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)
_WORDED = re.compile(rf"\b(?:{DAY} (?:of )?)?({_MONTH})\b\.?(?: {DAY}\b)?(?:,? (\d{{4}})\b)?")
_NUMERIC = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-/年](\d{1,2})(?:[-/月](\d{1,2}))?)?(?!\d)")


def _tokens(year: str | None, month: str | None, day: str | None) -> list[str]:
    found = [f"y{int(year)}"] if year else []
    if month:
        found.append(f"m{int(month)}")
        if day:
            found.append(f"m{int(month)}d{int(day)}")
    return found


@lru_cache(maxsize=64)
def _of_day(day: int) -> str:
    written = date.fromisoformat(iso(day * 86_400)[:10])
    return " ".join(_tokens(str(written.year), str(written.month), str(written.day)))


def of_time(seconds: int) -> str:
    """In UTC: one index serves callers in any zone, and these tokens only tip the balance."""
    return _of_day(seconds // 86_400)


def named_in(question: str) -> set[str]:
    text = question.lower()
    found = {token for year, month, day in _NUMERIC.findall(text) for token in _tokens(year, month, day)}
    for before, name, after, year in _WORDED.findall(text):
        if name != "may" or before or after or year or "in may" in text:
            month = place_of(name, MONTHS) + 1
            found.update(_tokens(year, str(month), before or after))
    return found
