"""What a query asks for, and what it means for a text to hold it."""

import re
import unicodedata

MAX_QUERY = 2000
MAX_TERMS = 64

_TERM = re.compile(r'["“„«「]([^"“”„«»「」]+)["”“»」]|([^\s，。、；！？]+)')
# Marks that belong to the sentence around a word. The others, as in "50%", "c++" or ".env", belong to the word.
_OPENING = "\"'“‘„«([{¿¡（"
_CLOSING = "\"'”»)]},.;:!?…）："


def plain(text: str) -> str:
    """The text in NFC, with each run of white space as one space."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold_plain(text: str) -> str:
    """`fold` for text that is already `plain`. It maps each character on its own, to one or more."""
    return text.casefold().replace("’", "'")


def fold(text: str) -> str:
    """The form in which texts are compared: without differences of case, Unicode composition or spacing."""
    return fold_plain(plain(text))


def terms(query: str) -> tuple[str, ...]:
    """The folded words and quoted phrases of a query, all of which a match must hold."""
    if len(query) > MAX_QUERY:
        raise ValueError(f"the query has {len(query):,} characters, and the limit is {MAX_QUERY:,}")
    folded = fold(query)
    found = {
        phrase.strip() if phrase else word.lstrip(_OPENING).rstrip(_CLOSING) for phrase, word in _TERM.findall(folded)
    } - {""}
    if len(found) > MAX_TERMS:
        raise ValueError(f"the query has {len(found)} words, and the limit is {MAX_TERMS}")
    # A query of nothing but punctuation, such as "???", is looked for as it stands.
    return tuple(sorted(found or folded.split()[:MAX_TERMS]))


def holds_all(text: str, wanted: tuple[str, ...]) -> bool:
    folded = fold(text)
    return all(term in folded for term in wanted)
