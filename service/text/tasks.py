"""The tasks in a memo, and what a memo is called."""

import re
from datetime import date
from typing import NamedTuple

from service.text import markdown
from service.text.excerpt import best

_DUE = re.compile(r"(?:(?<!\w)@|\bdue\b:?\s*|📅\ufe0f?\s*)(\d{4})[-/](\d{1,2})[-/](\d{1,2})(?!\d)", re.IGNORECASE)
_TAG_LINE = re.compile(r"\n(?:[ \t]*#[^\s#]+)+[ \t]*$")  # the memo's last line, which Markdown joins to the task
_TITLE_LENGTH = 60


class Task(NamedTuple):
    text: str
    done: bool
    box: int
    """The offset of the character between the brackets."""
    due: date | None


def _due(text: str) -> date | None:
    for written in _DUE.finditer(text):
        try:
            return date(*map(int, written.groups()))
        except ValueError:
            continue
    return None


def without_due(text: str) -> str:
    return _DUE.sub("", text)


def find_tasks(content: str) -> list[Task]:
    return [
        Task(" ".join(_TAG_LINE.sub("", text).split()), content[box] in "xX", box, _due(text))
        for box, text in markdown.checkboxes(content)
    ]


def title(content: str, length: int = _TITLE_LENGTH) -> str:
    """The first line that has more than tags, without its markup."""
    lines = (markdown.plain_line(line[:500]) for line in content.splitlines()[:20])
    return best(next(filter(None, lines), ""), None, length)[0]
