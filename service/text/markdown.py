"""Markdown as Memos 0.30 reads it: which `#words` are tags, where blocks begin, and whether tasks are open."""

import re
from bisect import bisect_right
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
_CHECKBOX = re.compile(r"\[([\sxX])\]")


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


def _parser() -> MarkdownIt:
    # The default nesting limit silently drops list items from the tenth level down. Memos decodes no entities.
    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("entity")


_BLOCKS = _parser().disable("inline")
_FULL = _parser()
_FULL.inline.ruler.before("escape", "tag", _tag_rule)


def find_tags(text: str) -> list[str]:
    """The tags that Memos will report for this text, in order."""
    found: dict[str, None] = {}
    for block in _FULL.parse(text) if "#" in text else ():
        links = 0
        for token in block.children or ():
            if token.type in ("link_open", "link_close"):
                links += token.nesting
            elif token.type == "tag" and not links:
                found[token.content] = None
    return list(found)


def task_states(text: str) -> list[bool]:
    """For each task in the text, whether it is done."""
    tokens = _BLOCKS.parse(text)
    return [
        box[1] in "xX"
        for item, block, inline in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if (item.type, block.type) == ("list_item_open", "paragraph_open") and (box := _CHECKBOX.match(inline.content))
    ]


class Outline:
    """Where a text's outermost blocks begin, and which of them are headings and code fences."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
        self.blocks: list[int] = []
        self.headings: list[int] = []
        self.items: list[int] = []
        self._fences: list[Fence] = []
        for token in _BLOCKS.parse(text):
            if token.map is None:
                continue
            start = self._lines[token.map[0]]
            if token.level == 1 and token.type == "list_item_open":
                self.items.append(start)
            elif token.level == 0:
                self.blocks.append(start)
                if token.type == "heading_open":
                    self.headings.append(start)
                elif token.type == "fence":
                    self._fences.append(self._fence(token, *token.map))

    def _fence(self, token: Token, first: int, after: int) -> Fence:
        last = self._text[self._lines[after - 1] : self._lines[after]]
        closed = after - 1 > first and re.fullmatch(rf" {{0,3}}{token.markup}+[ \t]*[\r\n]*", last)
        end = self._lines[after - 1] if closed else len(self._text) + 1
        return Fence(self._lines[first + 1], end, token.markup + token.info.strip()[:32], token.markup)

    def fence_at(self, offset: int) -> Fence | None:
        """The fence that is still open where the text is cut at `offset`."""
        index = bisect_right(self._fences, offset, key=lambda fence: fence.body) - 1
        return self._fences[index] if index >= 0 and offset <= self._fences[index].end else None
