"""Changes to a part of a memo. Each is one splice, so every other byte stays as it is."""

import difflib
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple, TypeVar

from service.errors import quoted
from service.text import tags
from service.text.compose import closed, line_break
from service.text.excerpt import excerpt
from service.text.markdown import Heading, Outline, plain_line, tag_spans
from service.text.tasks import find_tasks, without_due
from service.text.words import fold

T = TypeVar("T")
Action = Literal["append", "prepend", "replace", "section", "check", "uncheck"]

_CANDIDATES = 20
_PATH = re.compile(r"(?<![!-~])[^\s#]*(?:://|\w[./]\w)[!-~]*(?<=[\w/])\Z", re.ASCII)
_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])(?:\s|$)")
_TASK_START = re.compile(r"^\s*(?:[-*+]|\d{1,9}[.)])?\s*\[[ xX]\]\s*")


class Splice(NamedTuple):
    start: int
    end: int
    text: str

    def apply(self, content: str) -> str:
        return content[: self.start] + self.text + content[self.end :]


class UnclearPlaceError(ValueError):
    """`find` matches nothing, or several places."""

    def __init__(self, message: str, candidates: Sequence[str]) -> None:
        super().__init__(message)
        self.candidates = [excerpt(candidate) for candidate in candidates[:_CANDIDATES]]


def _only(kind: str, find: str, items: Sequence[T], show: Callable[[T], str], *tests: Callable[[T], bool]) -> T:
    """The one item that passes the first test which any passes."""
    for test in tests:
        found = list(filter(test, items))
        if len(found) == 1:
            return found[0]
        if found:
            advice = "Name one as it is listed, or use replace with the text around it."
            raise UnclearPlaceError(f"{len(found)} {kind}s match {quoted(find)}. {advice}", list(map(show, found)))
    raise UnclearPlaceError(f"No {kind} matches {quoted(find)}. The memo's own are listed.", list(map(show, items)))


def _line_end(content: str, start: int, end: int) -> int:
    """Where the last line that is not blank ends, before its line break."""
    last = start + len(content[start:end].rstrip())
    return last + len(content[last:end].split("\n")[0].split("\r")[0]) if last > start else start


def _closing_tags(content: str) -> int:
    """Where the lines of nothing but tags at the end begin; the length of the text if there are none."""
    start = len(content)
    for begin, end in reversed(tag_spans(content)):
        if content[end:start].strip():
            break
        start = begin
    line = content.rfind("\n", 0, start) + 1
    if content[line:start].strip():  # those on the first line follow other text
        return content.find("\n", start) + 1 or len(content)
    return line if start < len(content) else start


class _Part(NamedTuple):
    """A section, or the whole memo. Its body has no blank lines at either end."""

    heading: Heading | None
    start: int
    end: int


def _whole_words(pattern: str) -> str:
    """The pattern, but not inside a word or number of a script with spaces."""
    letter = r"[^\W\u2e80-\U0010ffff]"
    return f"(?!(?<={letter}){letter})(?:{pattern})(?!(?<={letter}){letter})"


@lru_cache(maxsize=256)
def _bare(text: str) -> str:
    """Without markup, emoji, punctuation or case."""
    return " ".join(re.findall(r"\w+", fold(plain_line(text))))


def _trail(outline: Outline, offset: int) -> list[str]:
    """The titles of the headings that the offset is under, outermost first."""
    above: list[Heading] = []
    for heading in takewhile(lambda heading: heading.start <= offset, outline.headings):
        above = [*(other for other in above if other.level < heading.level), heading]
    return [heading.title for heading in above]


def _leads_to(find: str, trail: list[str]) -> bool:
    """Whether `find`, such as "Tue > Notes", is the end of the trail."""
    steps = [_bare(step) for step in find.split(" > ")]
    return all(steps) and steps == [_bare(step) for step in trail[-len(steps) :]]


def _heading(content: str, outline: Outline, find: str) -> Heading:
    """A part of a title is no match: "Done" must not replace "Not done"."""
    return _only(
        "heading",
        find,
        outline.headings,
        lambda each: " > ".join(_trail(outline, each.start)),
        lambda each: fold(content[each.start : each.end]) == fold(find),
        lambda each: fold(each.title) == fold(find),
        lambda each: _leads_to(find, _trail(outline, each.start)),
    )


def _part(content: str, outline: Outline, find: str, *, subsections: bool) -> _Part:
    heading, start, end = None, 0, _closing_tags(content)
    if find:
        heading = _heading(content, outline, find)
        deepest = heading.level if subsections else 6
        later = (other.start for other in outline.headings if other.start > heading.start and other.level <= deepest)
        start, end = heading.end, max(next(later, end), heading.end)
        if end > start and outline.kind_at(end - 1) == "hr":  # a rule parts sections, and belongs to neither
            end = max(start, outline.blocks[bisect_left(outline.blocks, end) - 1])
    if not content[start:end].strip():
        at = _line_end(content, heading.start, heading.end) if heading else 0
        return _Part(heading, at, at)
    first = end - len(content[start:end].lstrip())
    return _Part(heading, max(start, content.rfind("\n", 0, first) + 1), _line_end(content, start, end))


def _into_empty(content: str, part: _Part, text: str) -> Splice:
    new_line = line_break(content)
    return Splice(
        part.start, part.start, new_line + text if part.heading else text + new_line * 2 * bool(content.strip())
    )


def _append(content: str, outline: Outline, part: _Part, text: str) -> Splice:
    new_line, kind = line_break(content), outline.kind_at(part.end - 1)
    continues = (kind == "list" and _ITEM.match(text)) or (kind == "table" and text.startswith("|"))
    fence = outline.fence_at(min(part.end + len(new_line), len(content)))
    return Splice(
        part.end, part.end, (new_line + fence.closing if fence else "") + new_line * (2 - bool(continues)) + text
    )


def _prepend(content: str, outline: Outline, part: _Part, text: str) -> Splice:
    continues = outline.kind_at(part.start) == "list" and Outline(text).kind_at(len(text)) == "list"
    return Splice(part.start, part.start, text + line_break(content) * (2 - continues))


def _section(content: str, part: _Part, text: str) -> Splice:
    """A text that starts with a heading of the section's own rank or title replaces the heading too."""
    assert part.heading is not None
    own = next((each for each in Outline(text).headings if each.start == 0), None)
    if own and (own.level == part.heading.level or fold(own.title) == fold(part.heading.title)):
        return Splice(part.heading.start, part.end, text)
    return _into_empty(content, part, text) if part.start == part.end else Splice(part.start, part.end, text)


def _spans(pattern: str, content: str, flags: int = 0) -> list[tuple[int, int]]:
    """Overlapping matches too."""
    return [match.span(1) for match in re.finditer(f"(?=((?<!\r)(?:{pattern})))", content, flags)]


def _replace(content: str, find: str, text: str) -> Splice:
    """The text as given; or else as whole words, apart from spacing, Unicode form and then case."""
    places = _spans(r"\r?\n".join(map(re.escape, re.split(r"\r?\n", find))), content)
    if not places:
        forms = dict.fromkeys(unicodedata.normalize(form, find) for form in ("NFC", "NFD"))
        loose = _whole_words("|".join(r"\s+".join(map(re.escape, form.split())) for form in forms))
        places = _spans(loose, content) or _spans(loose, content, re.IGNORECASE)
        # The space around the words stays in the memo, so it must not come a second time.
        text = text.removeprefix(find[: len(find) - len(find.lstrip())])
        text = text.rstrip() if find != find.rstrip() else text
    if len(places) == 1:
        return Splice(*places[0], text)
    if places:
        around = [content[max(start - 40, 0) : end + 40] for start, end in places[:_CANDIDATES]]
        raise UnclearPlaceError(f"{quoted(find)} is in {len(places)} places. Give more of the text around one.", around)
    lines = [line[:200] for line in content.splitlines() if line.strip()]
    nearest = difflib.get_close_matches(find[:200], lines[:1000], 5, 0.1) or lines[:5]
    raise UnclearPlaceError(f"{quoted(find)} is not in the memo. The nearest lines are listed.", nearest)


def _tick(content: str, find: str, done: bool) -> Splice:
    find, outline = _TASK_START.sub("", find), Outline(content)
    wanted = fold(find)
    task = _only(
        "task",
        find,
        find_tasks(content),
        lambda task: " > ".join([*_trail(outline, task.box), task.text]),
        lambda task: fold(task.text) == wanted and task.done != done,
        lambda task: fold(task.text) == wanted,
        lambda task: _leads_to(without_due(find), [*_trail(outline, task.box), without_due(task.text)]),
        lambda task: re.search(_whole_words(re.escape(wanted)), fold(task.text)) is not None,
    )
    return Splice(task.box, task.box + 1, content[task.box] if task.done == done else "x" if done else " ")


def splice(content: str, action: Action, text: str, find: str) -> Splice:
    """The change that an action makes. New text gets the memo's own line ends."""
    text = re.sub(r"\r\n?|\n", line_break(content), text)
    if action in ("check", "uncheck"):
        return _tick(content, find, action == "check")
    if action == "replace":
        return _replace(content, find, text)
    text, outline = closed(text.strip("\r\n").rstrip()), Outline(content)
    # What is added under a heading goes before its subsections, unless it is one itself.
    part = _part(content, outline, find, subsections=action != "append" or Outline(text).kind_at(0) == "heading")
    if action == "section":
        return _section(content, part, text)
    if part.start == part.end:
        return _into_empty(content, part, text)
    return (_append if action == "append" else _prepend)(content, outline, part, text)


def renamed_tag(name: str, old: str, new: str) -> str:
    """What becomes of a tag when `old`, with all below it, becomes `new`. A second time, nothing does."""
    above = set(tags.lineage(tags.key(name)))
    moved_already = tags.key(new) in above and tags.key(old) in tags.lineage(tags.parent(tags.key(new)))
    if tags.key(old) not in above or moved_already:
        return name
    return "/".join([new, *name.split("/")[old.count("/") + 1 :]])


def rename_tag(content: str, old: str, new: str) -> str:
    pieces, at = [], 0
    for start, end in tag_spans(content):
        if _PATH.search(content, max(start - 200, 0), start):
            continue  # Memos takes README.md#setup for a tag; its writer did not
        name = renamed_tag(content[start + 1 : end], old, new)
        if len(name) > tags.MAX_LENGTH:
            raise ValueError(f"the tag {quoted(name)} would be over {tags.MAX_LENGTH} characters")
        pieces += [content[at : start + 1], name]
        at = end
    return "".join(pieces) + content[at:]
