"""What the ranking knows of language: words that carry no subject, and kin that the stemmer does not join."""

import re
from functools import cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from service.mirror.analysis import tokens

_STOP_WORDS = """
    a an the this that these those some any each every all both either neither other such
    i me my mine myself we us our ours you your yours he him his she her hers it its they them their theirs
    am is are was were be been being do does did doing done have has had having
    can could shall should will would may might must
    i'm i've i'd i'll we're we've you're they're don't doesn't didn't isn't aren't wasn't weren't can't won't
    what when where which who whom whose why how
    and or not no nor but if then than so as because while there here very too just also ever
    of in on at to for from by with about into onto over under up down out off during before after between
    我 我们 你 的 了 是 在 有 和
"""
_ENGLISH = frozenset(_STOP_WORDS.split())
_ASKING_IN = {
    word: language
    for language, asking in {
        "german": "wann warum welche welcher welches wer wie wo ich",
        "spanish": "cuándo cuando dónde donde qué cuál cómo quién",
        "french": "quand où pourquoi quel quelle quoi",
        "portuguese": "quando onde qual quem",
    }.items()
    for word in asking.split()
}
# Ways of asking, whose words would have a subject elsewhere.
FRAMES = re.compile(
    r"\b(?:(?:what|which) (?:kind|type|sort)s? of|how (?:many|much|often|long)|(?:tell|show|remind) me"
    r"|(?:notes?|memos?|anything|something|everything) (?:about|on|regarding)"
    r"|(?:last|this|next) (?:week|month|year)|yesterday|today|recently)\b(?=[^\"]*$)",
    re.IGNORECASE,
)
# Where a question in Chinese or Japanese is cut, so that its asking words match nothing.
ASKING = re.compile(
    "什么时候|为什么|是什么|什么|怎么样|怎么|怎样|如何|哪里|哪儿|哪个|哪些|哪一|多少|是否|请问|是谁|什麼|怎麼|哪裡|[吗嗎呢]$|ですか|ますか"
)

_IRREGULAR = """
    become became|begin began begun|break broke broken|bring brought|build built|buy bought|catch caught
    choose chose chosen choice|come came|die died death|draw drew drawn|drink drank drunk|drive drove driven
    eat ate eaten|fall fell fallen|feed fed|feel felt|fight fought|find found|fly flew flown flight
    forget forgot forgotten|freeze froze frozen|get got gotten|give gave given|go went gone|grow grew grown growth
    hear heard|hide hid hidden|hold held|keep kept|know knew known|lend lent|lose lost loss|make made|meet met
    pay paid payment|ride rode ridden|run ran|say said|see saw seen|sell sold sale|send sent|sing sang sung
    sit sat|sleep slept|speak spoke spoken|spend spent|steal stole stolen|swim swam|take took taken|teach taught
    tell told|think thought|throw threw thrown|understand understood|wake woke|wear wore worn|win won
    write wrote written|child children|person people|man men|woman women|foot feet|tooth teeth|mouse mice
    fail failure|analyse analyze analysis|marry marriage|advise advice
"""
# Stem endings that change between a verb and its noun: decide and decision, describe and description.
_ALTERNATIONS = [("d", "s"), ("mit", "miss"), ("scrib", "script"), ("duc", "duct"), ("ceiv", "cept"), ("solv", "solut")]
_MIN_ALTERNATING = 5


@cache
def _families() -> dict[str, frozenset[str]]:
    families = [frozenset(tokens(family)) for family in re.split(r"[|\n]", _IRREGULAR)]
    return {stem: family for family in families for stem in family}


@cache
def _keeper(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.stopword(language)).build()


def is_stop_word(folded: str, query: str) -> bool:
    if folded in _ENGLISH or folded in _ASKING_IN:
        return True
    # One language's stop words are another's nouns (die, son, car), so they count only in a question in that language.
    languages = {_ASKING_IN[word] for word in re.findall(r"\w+", query.lower()) if word in _ASKING_IN}
    return folded.isalpha() and any(not _keeper(language).analyze(folded) for language in ("russian", *languages))


def kin(stem: str) -> set[str]:
    """Other stems of the same English word. Some are no word at all, and so match nothing."""
    found = set(_families().get(stem, ()))
    if len(stem) >= _MIN_ALTERNATING and stem.isalpha():
        for pair in _ALTERNATIONS:
            found.update(stem.removesuffix(old) + new for old, new in (pair, pair[::-1]) if stem.endswith(old))
    return found - {stem}
