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


def fold_case(text: str) -> str:
    """`fold`, but for the spacing."""
    return fold_plain(unicodedata.normalize("NFC", text))


def split(query: str) -> list[tuple[str, bool]]:
    """The words and phrases of a query as typed, each with whether it was quoted."""
    if len(query) > MAX_QUERY:
        raise ValueError(f"the query has {len(query):,} characters, and the limit is {MAX_QUERY:,}")
    text = plain(query)
    found = [
        (phrase.strip(), True) if phrase else (word.lstrip(_OPENING).rstrip(_CLOSING), False)
        for phrase, word in _TERM.findall(text)
    ]
    # A query of nothing but punctuation, such as "???", is looked for as it stands.
    found = list(dict.fromkeys(each for each in found if each[0])) or [(word, True) for word in text.split()]
    if len(found) > MAX_TERMS:
        raise ValueError(f"the query has {len(found)} words, and the limit is {MAX_TERMS}")
    return found


def terms(query: str) -> tuple[str, ...]:
    """The folded words and phrases of a query, all of which an unranked match must hold."""
    return tuple(sorted({fold_plain(typed) for typed, _ in split(query)}))


def holds_all(text: str, wanted: tuple[str, ...]) -> bool:
    if not wanted:
        return True
    # Evening out white space costs several times the rest, so it waits until a phrase's words are all there.
    folded = fold_case(text)
    for term in wanted:
        if term not in folded and not (
            " " in term and all(map(folded.__contains__, term.split())) and term in fold(text)
        ):
            return False
    return True
