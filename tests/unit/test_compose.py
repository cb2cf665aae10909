import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.text.compose import most_bytes, parts, size, with_tags
from service.text.markdown import find_tags


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("note", "note\n\n#ops"),
        ("note\n", "note\n\n#ops"),
        ("a\r\nb", "a\r\nb\r\n\r\n#ops"),
        ("has #OPS", "has #OPS"),
        ("`#ops`", "`#ops`\n\n#ops"),
        ("```sh\nls", "```sh\nls\n```\n\n#ops"),
        ("~~~~\n~~~\n", "~~~~\n~~~\n~~~~\n\n#ops"),
        ("```", "```\n```\n\n#ops"),
        ("- a\n  ```\n  code", "- a\n  ```\n  code\n\n#ops"),
        ("<!-- open", "#ops\n\n<!-- open"),
    ],
)
def test_with_tags(text, expected):
    assert with_tags(text, ["ops", "Ops"]) == expected


def test_parts_begin_at_headings_and_share_the_tags():
    sections = [f"## Section {n}\n\n" + "Some words here. " * 35 + "\n\n" for n in range(4)]
    split = parts("#own\n\n" + "".join(sections), ["given"], 1700)
    assert split == [
        "#own\n\n" + sections[0] + sections[1] + "(part 1 of 2)\n\n#given",
        sections[2] + sections[3] + "(part 2 of 2)\n\n#given #own",
    ]


def test_code_stays_code_across_a_cut():
    split = parts("```c\n" + "#include <x.h>\n" * 300 + "```\n", ["src"], 2000)
    assert len(split) == 3
    assert all(part.startswith("```c\n#include") and find_tags(part) == ["src"] for part in split)


def test_text_that_just_fits_is_not_split():
    assert parts("x" * 2000, [], 2000) == ["x" * 2000]
    assert len(parts("x" * 2000, ["a"], 2000)) == 2


def test_a_cut_keeps_emoji_whole():
    for part in parts("👩🏽‍💻" * 400, [], 2000):
        assert re.fullmatch(r"(👩🏽‍💻)+\n\n\(part \d of \d\)", part)


PIECES = [
    *("word ", "记" * 90, "x" * 400, "e\u0301" * 50, "End. ", "\n", "\r\n", "\n\n", "\n# Head\n", "\n- item", "\n    "),
    *("\n```py\n", "\n```\n", "\n~~~~\n", "\n" + "`" * 70 + "\n", "\n> ", "\n<!--", "-->", "\n<pre>", " #own ", "|a|"),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=80).map("".join)
TAGS = st.lists(st.sampled_from(["ops", "work/a", "дом"]), max_size=3)


@given(TEXTS, TAGS)
def test_tags_are_always_readable_and_the_text_is_kept(text, tags):
    tagged = with_tags(text, tags)
    assert text in tagged
    assert set(tags) <= set(find_tags(tagged))
    assert size(tagged) <= most_bytes(text, tags)


@given(TEXTS, TAGS)
def test_parts_fit_carry_the_tags_and_lose_nothing(text, tags):
    split = parts(text, tags, 1000)
    for part in split:
        assert size(part) <= 1000
        assert {*tags, *find_tags(text)} <= set(find_tags(part))
    stored = iter("".join(split))
    assert all(char in stored for char in text), "the text is a subsequence of its parts"
    assert "".join(split).count("记") == text.count("记")
