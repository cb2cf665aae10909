"""Text to tokens: the same way for a memo and for a query."""

import re
import unicodedata
from functools import lru_cache
from operator import add

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

# Scripts written without spaces: Thai, kana, Han and Hangul. They are indexed as overlapping pairs of characters.
UNSPACED = re.compile(
    "([\u0e01-\u0e3a\u0e40-\u0e46\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3"
    "\U00020000-\U0003134f]+)"
)
MAX_TOKEN = 80
# Accents, and the vowel and tone marks that Hebrew, Arabic and Thai writers may leave out. Russian й is a letter.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u0e47-\u0e4e](?<!и\u0306)")
# Signs that make a word another one: c++, c#, 50%.
_SIGNS = re.compile(r"[+#%](?<=[^\W_].)(?:(?<=\+)\+|(?<=[#%]))(?!\w)")
# What people leave out when they ask: the v of v1.29.3, and the comma of 1,250.
_OPTIONAL = re.compile(r"[vV,](?:(?<!\w.)(?<!,)(?=\d+\.\d)|(?<=\d,)(?=\d{3}(?!\d)))")
_SIGN_NAMES = {"++": "plusplus", "#": "sharp", "%": " percent"}

ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(MAX_TOKEN))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stemmer("english"))
    .filter(Filter.stemmer("russian"))  # each leaves the other's alphabet alone
    .build()
)


def unaccented(text: str) -> str:
    """The text without case, accents or variant forms such as full-width letters."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))


@lru_cache(maxsize=2**14)
def _base(char: str) -> str:
    plain = unaccented(char)
    return plain if len(plain) == 1 else char


def aligned(folded: str) -> str:
    """`unaccented`, as far as that goes with each character staying in its place."""
    # Folding makes two characters of the İ that starts a Turkish name.
    return folded if folded.isascii() else "".join(map(_base, folded.replace("i\u0307", " i")))


def pairs(run: str) -> list[str]:
    return list(map(add, run, run[1:])) or [run]


def prepared(text: str) -> tuple[str, str]:
    """The text as ANALYZER should get it, and its characters of unspaced scripts, one by one."""
    characters = ""
    if not text.isascii():
        pieces = UNSPACED.split(unaccented(text))
        characters = " ".join("".join(pieces[1::2]))
        pieces[1::2] = [" ".join(pairs(run)) for run in pieces[1::2]]
        text = " ".join(pieces)
    return _SIGNS.sub(lambda sign: _SIGN_NAMES[sign[0]], _OPTIONAL.sub("", text)), characters


def tokens(text: str) -> list[str]:
    return ANALYZER.analyze(prepared(text)[0])
