"""No query can crash the ranking, and a memo is always found by its own words."""

from hypothesis import given
from hypothesis import strategies as st

from service.memos.models import Memo
from service.memos.search import Search
from service.mirror import analysis
from service.mirror.records import Records
from service.mirror.vocabulary import Vocabulary
from service.notebook.search import ranked
from service.text import words

PIECES = [
    *"\"'’()[]{}:*^~\\/+-#%._,? \n",
    "AND",
    "the",
    "word",
    "Words",
    "ß",
    "İ",
    "ǅ",
    "ﬁ",
    "½",
    "固",
    "件",
    "ー",
    "한",
    "ไ่",
]
PIECES += ["🎉", "\u0301", "\u200d", "\x00", "https://a.b/", "7", "x" * 90, "й", "कि", "what kind of", "什么", "may 5"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join) | st.text(min_size=1, max_size=20)


def search(query, *texts):
    records = Records()
    for n, text in enumerate(texts):
        records.put(Memo(str(n), "ana", text, n, n, "PRIVATE", "NORMAL", False, (), False, (), (), None, None))
    records.indexing()()
    return ranked(records, Search(sort="relevance", question=words.plain(query)), 20, None, None)


@given(TEXTS, TEXTS)
def test_any_query_gives_a_sound_page(query, text):
    found = search(query, text * 30, "word the 固件")
    assert found.total == sum(not hit.partial for hit in found.hits)
    assert all(len(hit.snippet) <= 160 for hit in found.hits)


@given(TEXTS.filter(analysis.tokens))
def test_a_text_finds_itself_in_full(text):
    assert ("0", False) in [(hit.memo.uid, hit.partial) for hit in search(text, f"zzz {text} zzz", "other").hits]


_TOKENS = st.lists(st.text("abé記", min_size=1, max_size=5), max_size=30)


@given(_TOKENS, _TOKENS, st.text("abé記", min_size=1, max_size=3))
def test_a_vocabulary_finds_what_a_plain_look_would(first, later, part):
    vocabulary = Vocabulary(first)
    vocabulary.add(later)
    assert set(vocabulary.ending_in(part)) == {token for token in first + later if token.endswith(part)}
    assert set(vocabulary.holding(part)) == {token for token in first + later if part in token}
