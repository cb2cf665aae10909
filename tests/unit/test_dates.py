from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.text.dates import iso, moment, named_zone, span

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 3, 11, 0, 30, tzinfo=BERLIN)  # a Wednesday, and still Tuesday in UTC


def shown(start, end=None, week=False, now=NOW):
    return tuple(at if at is None else iso(at, now.tzinfo) for at in span(start, end, week, now))


def days(*args, **kwargs):
    first, last = shown(*args, **kwargs)
    assert (first[11:19], last[11:19]) == ("00:00:00", "23:59:59")
    return first[:10], last[:10]


@pytest.mark.parametrize(
    ("spellings", "first", "last"),
    [
        ("today|Today| TODAY |0_days_ago", "2026-03-11", None),
        ("yesterday|1 day ago|a day ago", "2026-03-10", None),
        ("tomorrow|in_1_days", "2026-03-12", None),
        ("this_week|This Week|this-week|2026-W11", "2026-03-09", "2026-03-15"),
        ("last_week|1_weeks_ago|a week ago", "2026-03-02", "2026-03-08"),
        ("next_week", "2026-03-16", "2026-03-22"),
        ("in_2_weeks", "2026-03-23", "2026-03-29"),
        ("this_month|2026-03|2026/3|March 2026|mar 2026|2026年3月", "2026-03-01", "2026-03-31"),
        ("last_month", "2026-02-01", "2026-02-28"),
        ("3_months_ago", "2025-12-01", "2025-12-31"),
        ("in_10_months", "2027-01-01", "2027-01-31"),
        ("last_year|2025", "2025-01-01", "2025-12-31"),
        ("next_monday|Next Mon", "2026-03-16", None),
        ("next_wednesday|in_7_days", "2026-03-18", None),
        ("next_friday|this friday", "2026-03-13", None),
        ("last_wednesday", "2026-03-04", None),
        ("last_friday", "2026-03-06", None),
        ("last_7_days|past 7 days|past week|last one week", "2026-03-05", "2026-03-11"),
        ("last_3_months", "2025-12-12", "2026-03-11"),
        ("past year", "2025-03-12", "2026-03-11"),
        ("next_14_days|next two weeks", "2026-03-11", "2026-03-24"),
        ("two days ago|Monday, March 9, 2026|mon 2026-03-09", "2026-03-09", None),
        ("2025-04-03|2025-4-3|2025/04/03|2025.04.03|20250403|2025年4月3日", "2025-04-03", None),
        ("April 3, 2025|3 apr 2025|3rd of April 2025|03-Apr-2025", "2025-04-03", None),
        ("25/12/2025|12/25/2025|25.12.2025", "2025-12-25", None),
        ("04/04/2025", "2025-04-04", None),
        ("2024-02", "2024-02-01", "2024-02-29"),
    ],
)
def test_spellings(spellings, first, last):
    for text in spellings.split("|"):
        assert days(text) == (first, last or first), text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("03/04/2025", "ambiguous: it could be 2025-03-04 or 2025-04-03"),
        ("3.4.2025 10:00", "ambiguous"),
        ("03/04/25", "ambiguous"),
        ("friday", "ambiguous: say last_friday"),
        ("Friday, March 9, 2026", "do not agree"),
        ("June 15", "no year"),
        ("last_week 10:00", "one day"),
        ("2025-02-30", "not a date"),
        ("2025-13", "not a date"),
        ("2025-06-15T25:00", "not a date"),
        ("999999_months_ago", "not a date"),
        ("9999-12-31", "not a date"),
        ("someday", "not a date"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        span(text, None, False, NOW)


def test_ranges():
    assert days("2025-03-01", "2025-04-30") == days("2025-03", "2025-04") == ("2025-03-01", "2025-04-30")
    assert shown(None, "2025-04-30") == (None, "2025-04-30T23:59:59+02:00")
    assert shown(None) == (None, None)
    assert days("2026-03-01", week=True) == ("2026-02-23", "2026-03-01")
    assert days(None, week=True) == days("this_week", week=True) == days("this_week")
    with pytest.raises(ValueError, match="before date"):
        span("today", "yesterday", False, NOW)


def test_a_time_starts_or_ends_a_range_at_that_second():
    assert shown("2025-06-15T14:30") == ("2025-06-15T14:30:00+02:00", "2025-06-15T23:59:59+02:00")
    assert shown("2025-06-15T00:00:00Z") == ("2025-06-15T02:00:00+02:00", "2025-06-16T01:59:59+02:00")
    assert shown("yesterday", "now") == ("2026-03-10T00:00:00+01:00", "2026-03-11T00:30:00+01:00")


def test_days_follow_the_clock_change():
    first, last = span("2026-03-29", None, False, NOW)
    assert last + 1 - first == 23 * 3600


@pytest.mark.parametrize(
    "text",
    [
        "2025-06-15",
        "2025-06-15 12:00",
        "2025-06-15t10:00:00.250z",
        "2025-06-15T18:00+08:00",
        "2025-06-15T05:00-0500",
        "June 15, 2025 at 12:00 PM",
        "2025-06-15 10:00 UTC",
        "2025-06-15 12pm",
    ],
)
def test_moments(text):
    assert iso(moment(text, NOW)) == "2025-06-15T10:00:00Z"


def test_a_period_is_no_moment():
    with pytest.raises(ValueError, match="covers 2026-03-02 to 2026-03-08"):
        moment("last week", NOW)


def test_zone_names():
    assert named_zone(" america/new york") == ZoneInfo("America/New_York")
    with pytest.raises(ValueError, match="IANA"):
        named_zone("../../etc/passwd")


def test_any_stored_time_can_be_shown():
    assert iso(-62135596800, ZoneInfo("America/Los_Angeles")).startswith("0001-12-31")


ZONES = st.sampled_from(["UTC", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Havana"])


@given(st.dates(date(1990, 1, 1), date(2040, 1, 1)), ZONES)
def test_days_tile_time_and_hold_their_noon(day, zone):
    now = NOW.astimezone(ZoneInfo(zone))
    first, last = span(str(day), None, False, now)
    assert span(str(day + timedelta(days=1)), None, False, now)[0] == last + 1
    assert first < moment(str(day), now) < last
    assert iso(first, now.tzinfo)[:10] == iso(last, now.tzinfo)[:10] == str(day)


@given(st.integers(100_000_000, 4_000_000_000), ZONES)
def test_a_shown_time_reads_back(seconds, zone):
    assert moment(iso(seconds, ZoneInfo(zone)), NOW) == seconds


WORDS = "last next this in ago days week months monday mar 0 1 12 31 2025 9998 999999 T 10:00 +25:00 Z pm ² ٣ - / _"


@given(st.lists(st.sampled_from([*WORDS.split(), " ", " "]), min_size=1, max_size=7).map("".join), st.booleans())
def test_any_input_gives_a_range_or_a_message(text, week):
    try:
        first, last = span(text, None, week, NOW)
        outcome = first <= last
    except ValueError as error:
        outcome = "is not a date" in str(error) or "is ambiguous" in str(error)
    assert outcome
