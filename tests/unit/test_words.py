import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.text.excerpt import LENGTH, excerpt
from service.text.words import holds_all, plain, terms


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("API  design\r\n", ("api", "design")),
        ("billing, API?", ("api", "billing")),
        ('"Billing  API" v2', ("billing api", "v2")),
        ("“billing API”", ("billing api",)),
        ('open "quote', ("open", "quote")),
        ("50% c++ .env #work -rf", ("#work", "-rf", ".env", "50%", "c++")),
        ("(https://a.example/b?c=d&e#f)", ("https://a.example/b?c=d&e#f",)),
        ("固件，路由器？", ("固件", "路由器")),
        ("don’t", ("don't",)),
        ("???", ("???",)),
        ("", ()),
    ],
)
def test_terms(query, expected):
    assert terms(query) == expected


@pytest.mark.parametrize("query", ["x" * 2001, " ".join(map(str, range(65)))])
def test_long_queries_are_refused(query):
    with pytest.raises(ValueError, match="the limit is"):
        terms(query)


def test_excerpt_prefers_the_passage_with_most_terms():
    text = "alpha " + "filler " * 60 + "the Beta and ALPHA meet " + "filler " * 60
    shown = excerpt(text, ("alpha", "beta"))
    assert "the Beta and ALPHA meet" in shown
    assert shown.startswith("…filler ")
    assert shown.endswith(" filler…")


def test_excerpt_without_terms_is_the_opening_on_one_line():
    assert excerpt("# Title\r\n\r\nbody") == "# Title body"
    assert excerpt("word " * 100).startswith("word word")


PIECES = ["word", "Straße", "İ", "ﬃ", "cafe\u0301", "固件", "👩‍💻", " ", " ", "\n", "x" * 50, "ДОМ"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=150).map("".join)


@given(TEXTS, st.sampled_from(["needle", "GRÜSSE", "Grüße", "路由器", "n" * 150]), TEXTS)
def test_excerpt_shows_the_match_within_the_limit(before, needle, after):
    text = before + needle + after
    shown = excerpt(text, terms(needle))
    assert len(shown) <= LENGTH
    assert needle in shown
    assert shown.strip("…") in plain(text)


@given(TEXTS, st.randoms(use_true_random=False))
def test_a_text_is_found_by_its_words_in_any_order_and_form(text, random):
    words = text.split()[:8]
    random.shuffle(words)
    query = unicodedata.normalize("NFD", " ".join(word[:200] for word in words if len(word) <= 200).swapcase())
    assert holds_all(text, terms(query))
    assert not holds_all(text, terms(query + " absent"))
