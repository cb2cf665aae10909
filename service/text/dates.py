"""Dates as people and models write them, turned into spans of time in the caller's zone."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from service.errors import quoted

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_STEPS = {"last": -1, "previous": -1, "this": 0, "current": 0, "next": 1}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# A year's margin at each end keeps zone and week arithmetic inside what datetime can hold.
_YEARS = range(2, 9999)
_EARLIEST, _LATEST = (int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (_YEARS.start, _YEARS.stop))
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_MOMENT_HELP = "Use 2025-06-15, 2025-06-15T14:30, today, yesterday, next_monday or 3_days_ago"
_SPAN_HELP = f"{_MOMENT_HELP}; or a period: 2025-06, last_week, last_30_days, or date with endDate"

Days = tuple[date, date]
"""The first and the last day of a period."""


class _UnclearError(ValueError):
    """The text is a date, but could be more than one."""


@dataclass(frozen=True, slots=True)
class _Reading:
    days: Days
    zone: tzinfo
    instant: datetime | None = None


def _period(unit: str, today: date, offset: int = 0) -> Days:
    """The day, week, month or year that lies `offset` of them from today's."""
    if unit == "day":
        day = today + timedelta(days=offset)
        return day, day
    if unit == "week":
        monday = today + timedelta(weeks=offset, days=-today.weekday())
        return monday, monday + timedelta(days=6)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + offset, 12)
        first = date(year, month + 1, 1)
        return first, (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
    return date(today.year + offset, 1, 1), date(today.year + offset, 12, 31)


def place_of(name: str, names: tuple[str, ...]) -> int:
    """Where a name, or its first three or more letters, stands in `names`."""
    return [full.startswith(name) for full in names].index(True)


def _calendar(year: str, month: str | None = None, day: str | None = None) -> Days:
    number = 1 if month is None else int(month) if month.isdigit() else place_of(month, MONTHS) + 1
    return _period("day" if day else "month" if month else "year", date(int(year), number, int(day or 1)))


def _weekday(which: str, name: str, today: date) -> Days:
    ahead = place_of(name, WEEKDAYS) - today.weekday()
    if step := _STEPS[which]:
        ahead = step * ((step * ahead) % 7 or 7)
    return _period("day", today, ahead)


def _day_and_month(a: str, b: str, year: str) -> Days:
    low, high = sorted((a, b), key=int)
    if int(low) != int(high) <= 12:
        either, other = _calendar(year, a, b)[0], _calendar(year, b, a)[0]
        raise _UnclearError(f"it could be {either} or {other}. Write it as year-month-day.")
    return _calendar(year, low, high)


def _unclear(advice: str) -> Days:
    raise _UnclearError(advice)


def _on_weekday(name: str, days: Days) -> Days:
    if days[0] != days[1] or days[0].weekday() != place_of(name, WEEKDAYS):
        raise _UnclearError("the weekday and the date do not agree.")
    return days


def _count(text: str) -> int:
    return int(text) if text.isdigit() else 1 if text == "a" else _NUMBERS.index(text) + 1


def _stretch(today: date, unit: str, count: int) -> Days:
    """That many days, weeks, months or years, starting today; or, if the count is negative, ending today."""
    first, last = _period(unit, today, count)
    if unit == "year":
        first, last = _period("month", today, 12 * count)
    same_day = min(first + timedelta(days=today.weekday() if unit == "week" else today.day - 1), last)
    if count == 0:
        raise ValueError(count)
    return (today, same_day - timedelta(days=1)) if count > 0 else (same_day + timedelta(days=1), today)


_STEP = f"({'|'.join(_STEPS)})"
_UNIT = "(day|week|month|year)s?"
_COUNT = rf"(\d{{1,6}}|a|{'|'.join(_NUMBERS)})"
DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_MONTH = f"((?:{'|'.join(name[:3] for name in MONTHS)})[a-z]*)"
_WEEKDAY = f"((?:{'|'.join(name[:3] for name in WEEKDAYS)})[a-z]*)"
_RULES: dict[str, Callable[..., Days]] = {
    r"(\d{4})(?: (\d{1,2})(?: (\d{1,2}))?)?": lambda _, year, month, day: _calendar(year, month, day),
    r"(\d{4})(\d\d)(\d\d)": lambda _, year, month, day: _calendar(year, month, day),
    "today": lambda today: _period("day", today),
    "yesterday": lambda today: _period("day", today, -1),
    "tomorrow": lambda today: _period("day", today, 1),
    f"{_STEP} {_UNIT}": lambda today, which, unit: _period(unit, today, _STEPS[which]),
    f"{_STEP} {_WEEKDAY}": lambda today, which, name: _weekday(which, name, today),
    f"{_COUNT} {_UNIT} ago": lambda today, count, unit: _period(unit, today, -_count(count)),
    f"in {_COUNT} {_UNIT}": lambda today, count, unit: _period(unit, today, _count(count)),
    f"(?:last|past) {_COUNT} {_UNIT}": lambda today, count, unit: _stretch(today, unit, -_count(count)),
    f"next {_COUNT} {_UNIT}": lambda today, count, unit: _stretch(today, unit, _count(count)),
    f"past {_UNIT}": lambda today, unit: _stretch(today, unit, -1),
    r"(\d{4}) ?w(\d{1,2})": lambda _, year, week: _period("week", date.fromisocalendar(int(year), int(week), 1)),
    r"(\d{1,2}) (\d{1,2}) (\d{4})": lambda _, a, b, year: _day_and_month(a, b, year),
    rf"{_MONTH}(?: {DAY})? (\d{{4}})": lambda _, month, day, year: _calendar(year, month, day),
    rf"{DAY} (?:of )?{_MONTH} (\d{{4}})": lambda _, day, month, year: _calendar(year, month, day),
    rf"{_WEEKDAY} (.*\d{{4}}.*)": lambda today, name, rest: _on_weekday(name, _days(rest, today)),
    _WEEKDAY: lambda _, name: _unclear(f"say last_{name}, this_{name} or next_{name}."),
    f"(?:{DAY} )?{_MONTH}(?: {DAY})?": lambda *_: _unclear("it has no year. Write it as year-month-day."),
    r"\d{1,2} \d{1,2}(?: \d\d)?": lambda _: _unclear("write it as year-month-day, with the year in full."),
}
_FORMS = [(re.compile(pattern), read) for pattern, read in _RULES.items()]
_SEPARATORS = re.compile(r"[\s_,./\-‐-–年月日]+")
_CLOCK = re.compile(
    r"(?P<day>.+?)(?:(?<=\d)t|,? (?:at )?)(?P<hour>\d{1,2})"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?= ?[ap]m))"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?"
)


def _days(text: str, today: date) -> Days:
    words = _SEPARATORS.sub(" ", text).strip()
    for pattern, read in _FORMS:
        if match := pattern.fullmatch(words):
            days = read(today, *match.groups())
            if all(day.year in _YEARS for day in days):
                return days
    raise ValueError(text)


def _read_clock(clock: re.Match[str], now: datetime) -> _Reading:
    first, last = _days(clock["day"], now.date())
    hour = int(clock["hour"])
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    offset = {None: "", "z": "Z", "utc": "Z", "gmt": "Z"}.get(clock["zone"], clock["zone"])
    at = time.fromisoformat(f"{hour:02}:{clock['minute'] or '00'}:{clock['second'] or '00'}{offset}")
    zone = at.tzinfo or now.tzinfo or UTC
    if first != last:
        raise _UnclearError("a time of day needs one day to go with it.")
    return _Reading((first, last), zone, datetime.combine(first, at, zone))


def _read(text: str, now: datetime, advice: str) -> _Reading:
    plain = " ".join(text[:100].lower().split())
    try:
        if plain == "now":
            return _Reading(_period("day", now.date()), now.tzinfo or UTC, now)
        if clock := _CLOCK.fullmatch(plain):
            return _read_clock(clock, now)
        return _Reading(_days(plain, now.date()), now.tzinfo or UTC)
    except _UnclearError as doubt:
        raise ValueError(f"{quoted(text)} is ambiguous: {doubt}") from None
    except (ValueError, OverflowError):
        raise ValueError(f"{quoted(text)} is not a date. {advice}.") from None


def _midnight(day: date, zone: tzinfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp())


def _widened(reading: _Reading) -> _Reading:
    first, last = reading.days
    return _Reading((_period("week", first)[0], _period("week", last)[1]), reading.zone)


def _day_end(reading: _Reading) -> int:
    return _midnight(reading.days[1] + timedelta(days=1), reading.zone) - 1


def span(start: str | None, end: str | None, week: bool, now: datetime) -> tuple[int | None, int | None]:
    """The first and last second that a search covers, in epoch seconds; None leaves that side open."""
    if week and not (start or end):
        start = "today"
    opening, closing = (_read(text, now, _SPAN_HELP) if text else None for text in (start, end))
    if week:
        opening, closing = (_widened(reading) if reading else None for reading in (opening, closing))
    first = last = None
    if opening:
        first = int(opening.instant.timestamp()) if opening.instant else _midnight(opening.days[0], opening.zone)
        last = _day_end(opening)
    if closing:
        last = int(closing.instant.timestamp()) if closing.instant else _day_end(closing)
    if start and end and first is not None and last is not None and last < first:
        raise ValueError(f"endDate {quoted(end)} is before date {quoted(start)}. Swap them.")
    return first, last


def moment(text: str, now: datetime) -> int:
    """One point in time, in epoch seconds. A bare day means its noon."""
    reading = _read(text, now, _MOMENT_HELP)
    first, last = reading.days
    if first != last:
        raise ValueError(f"{quoted(text)} covers {first} to {last}. Name one day, with a time if you like.")
    return int((reading.instant or datetime.combine(first, time(12), reading.zone)).timestamp())


def iso(seconds: int, zone: tzinfo = UTC) -> str:
    """Epoch seconds as an RFC 3339 time in `zone`."""
    instant = _EPOCH + timedelta(seconds=min(max(seconds, _EARLIEST), _LATEST))
    return instant.astimezone(zone).isoformat().replace("+00:00", "Z")


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def named_zone(name: str) -> ZoneInfo:
    """The IANA zone of that name, in any letter case."""
    if known := _zone_names().get(name.strip().lower().replace(" ", "_")):
        return ZoneInfo(known)
    raise ValueError(f"{quoted(name)} is not an IANA time zone such as Europe/Berlin")
