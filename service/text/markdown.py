"""Markdown as Memos 0.30 reads it: which `#words` are tags, where blocks begin, and whether tasks are open."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from service.text import tags

# Memos links a bare URL, and so reads no tag in it, only after these characters and when its host has a dot.
_BARE_URL = re.compile(
    r"(?<![^\s*_~(])(?:(?:https?|ftp)://|www\.)[\w.:@%+~=#-]{1,256}\.[a-z]+(?::\d+)?(?:[/?#][!-)+-;=-\[\]-{}~]*)?",
    re.ASCII,
)
_LINE_END = re.compile(r"\r\n?|\n")
_CHECKBOX = re.compile(r"\[[ \txX]\]")
_MARK = "Zq7markq"


class Heading(NamedTuple):
    start: int
    end: int
    """Where the next line starts."""
    level: int
    title: str


class Fence(NamedTuple):
    """A fenced code block that is not inside another block. Offsets are in characters."""

    body: int
    end: int
    """Where the closing line starts; past the end of the text if there is none."""
    opening: str
    closing: str


def _in_bare_url(state: StateInline) -> bool:
    known: dict[str, list[int]] = state.env.setdefault("url_edges", {})
    if state.src not in known:
        known[state.src] = [edge for url in _BARE_URL.finditer(state.src) for edge in url.span()]
    return bisect_right(known[state.src], state.pos) % 2 == 1


def _tag_rule(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "#":
        return False
    name = tags.leading_tag(state.src[state.pos + 1 : min(state.posMax, state.pos + 1 + tags.MAX_LENGTH)])
    if not name or _in_bare_url(state):
        return False
    if not silent:
        state.push("tag", "", 0).content = name
    state.pos += 1 + len(name)
    return True


# The default nesting limit silently drops list items from the tenth level down. Within a line it is kept, since there
# it multiplies the time that a run of brackets takes. Memos decodes no entities.
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark").disable("entity")
_INLINE.inline.ruler.before("escape", "tag", _tag_rule)


def _inlines(text: str, holding: str = "") -> Iterator[Token]:
    """The inline tokens of the blocks whose text has `holding` in it."""
    references: dict[str, object] = {}
    for block in _BLOCKS.parse(text, references) if holding in text else ():
        if block.type == "inline" and holding in block.content:
            yield from _INLINE.parseInline(block.content, references)[0].children or ()


def find_tags(text: str) -> list[str]:
    """The tags that Memos will report for this text, in order."""
    found: dict[str, None] = {}
    links = 0
    for token in _inlines(text, "#"):
        if token.type in ("link_open", "link_close"):
            links += token.nesting
        elif token.type == "tag" and not links:
            found[token.content] = None
    return list(found)


def tag_spans(text: str) -> list[tuple[int, int]]:
    """Where each tag is, with its `#`. The parser gives no columns, so each `#` is marked, and the marks read back."""
    names = {at.start(): tags.leading_tag(text[at.end() : at.end() + tags.MAX_LENGTH]) for at in re.finditer("#", text)}
    marked = re.sub("#", lambda at: f"#{_MARK}{at.start()}q" if names[at.start()] else "#", text)
    starts = (int(mark[1]) for name in find_tags(marked) if (mark := re.match(rf"{_MARK}(\d+)q", name)))
    return [(start, start + 1 + len(names[start])) for start in sorted(starts) if names.get(start)]


def without_tags(text: str) -> str:
    pieces, at = [], 0
    for start, end in tag_spans(text):
        pieces.append(text[at:start].removesuffix(" "))
        at = end
    return "".join(pieces) + text[at:]


def plain_line(line: str) -> str:
    """One line's words, without markup, checkbox or tags."""
    text = "".join(token.content for token in _inlines(line.strip()) if token.type in ("text", "code_inline", "image"))
    return " ".join((text[3:] if _CHECKBOX.match(text) else text).replace("~~", "").split())


def _line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]


def checkboxes(text: str) -> list[tuple[int, str]]:
    """For each task, the offset of the character between its brackets, and its text."""
    tokens, lines = _BLOCKS.parse(text), _line_starts(text)
    return [
        (text.index("[", lines[inline.map[0]]) + 1, inline.content[3:])
        for item, block, inline in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if item.type == "list_item_open"
        and block.type in ("paragraph_open", "heading_open")
        and inline.map
        and _CHECKBOX.match(inline.content)
    ]


class Outline:
    """Where a text's outermost blocks begin, and what they are."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = _line_starts(text)
        self.blocks: list[int] = []
        self.headings: list[Heading] = []
        self.items: list[int] = []
        self._kinds: list[str] = []
        self._fences: list[Fence] = []
        tokens = _BLOCKS.parse(text)
        for number, token in enumerate(tokens):
            if token.map is None:
                continue
            start = self._lines[token.map[0]]
            if token.level == 1 and token.type == "list_item_open":
                self.items.append(start)
            elif token.level == 0:
                self.blocks.append(start)
                self._kinds.append(token.type.removesuffix("_open").rpartition("_")[2])
                if token.type == "heading_open":
                    end, title = self._lines[token.map[1]], tokens[number + 1].content
                    self.headings.append(Heading(start, end, int(token.tag[1]), title))
                elif token.type == "fence":
                    self._fences.append(self._fence(token, *token.map))
        self.heading_starts = [heading.start for heading in self.headings]

    def kind_at(self, offset: int) -> str:
        """What the block there is, such as "list" or "table"."""
        index = bisect_right(self.blocks, offset)
        return self._kinds[index - 1] if index else ""

    def _fence(self, token: Token, first: int, after: int) -> Fence:
        last = self._text[self._lines[after - 1] : self._lines[after]]
        closed = after - 1 > first and re.fullmatch(rf" {{0,3}}{token.markup}+[ \t]*[\r\n]*", last)
        end = self._lines[after - 1] if closed else len(self._text) + 1
        return Fence(self._lines[first + 1], end, token.markup + token.info.strip()[:32], token.markup)

    def fence_at(self, offset: int) -> Fence | None:
        """The fence that is still open where the text is cut at `offset`."""
        index = bisect_right(self._fences, offset, key=lambda fence: fence.body) - 1
        return self._fences[index] if index >= 0 and offset <= self._fences[index].end else None
