from datetime import date

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from service.memos.filters import has_constant
from service.text.edits import UnclearPlaceError, rename_tag, renamed_tag, splice
from service.text.markdown import Outline, find_tags, tag_spans
from service.text.tasks import find_tasks, title

LOG = "## Log\n- a\n## Open\n- b\n\n#proj"


def edited(content, action, text="", find=""):
    return splice(content, action, text, find).apply(content)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("content", "action", "text", "find", "expected"),
    [
        ("## Plan\nold\n## Log\nx", "section", "## Plan\nnew", "Plan", "## Plan\nnew\n## Log\nx"),
        ("## Plan\n\nold\n### Sub\ns\n\n## Log\nx", "section", "new\n", "## plan", "## Plan\n\nnew\n\n## Log\nx"),
        ("## Plan\nold\n\n#t", "section", "### Sub\nnew", "plan", "## Plan\n### Sub\nnew\n\n#t"),
        ("## Plan\n## Log\nx", "section", "new", "Plan", "## Plan\nnew\n## Log\nx"),
        ("Plan\n----\nold\n```\n# no\n```\n", "section", "```\nopen", "Plan", "Plan\n----\n```\nopen\n```\n"),
        ("# Plan B\nb\n# Plan\na", "section", "c", "Plan", "# Plan B\nb\n# Plan\nc"),
        ("## A\n### N\nx\n## B\n### N\ny", "section", "z", "b > N", "## A\n### N\nx\n## B\n### N\nz"),
        ("## 🛒 **Shop**:\nx\n\n---\n\n## B", "section", "z", "shop", "## 🛒 **Shop**:\nz\n\n---\n\n## B"),
        ("## S\nx", "section", "# Other", "S", "## S\n# Other"),
        ("## T\n- a\n\n### Done\n- b", "append", "- c", "T", "## T\n- a\n- c\n\n### Done\n- b"),
        ("## T\n### Mon\nx", "append", "### Tue", "T", "## T\n### Mon\nx\n\n### Tue"),
        ("- a\n  - Sub task\nb", "replace", "  - new\n", "  - sub task\n", "- a\n  - new\nb"),
        ("## A\n- [ ] gym\n## B\n- [ ] gym", "check", "", "B > gym", "## A\n- [ ] gym\n## B\n- [x] gym"),
        ("- [ ] **Pay** [rent](x)\n#job", "check", "", "Pay rent", "- [x] **Pay** [rent](x)\n#job"),
        ("- [ ] 周末买牛奶", "check", "", "牛奶", "- [x] 周末买牛奶"),
        (LOG, "append", "- c", "Log", "## Log\n- a\n- c\n## Open\n- b\n\n#proj"),
        (LOG, "append", "end", "", "## Log\n- a\n## Open\n- b\n\nend\n\n#proj"),
        (LOG, "append", "- c", "", "## Log\n- a\n## Open\n- b\n- c\n\n#proj"),
        (LOG, "prepend", "- z", "Open", "## Log\n- a\n## Open\n- z\n- b\n\n#proj"),
        (LOG, "prepend", "top", "", f"top\n\n{LOG}"),
        ("text #inline  \n", "append", "- a", "", "text #inline  \n\n- a\n"),
        ("text #inline\n#a #b\n#c\n", "append", "more", "", "text #inline\n\nmore\n#a #b\n#c\n"),
        ("#only #tags\n", "append", "text", "", "text\n\n#only #tags\n"),
        ("```\n#code", "append", "text", "", "```\n#code\n```\n\ntext"),
        ("| a |\n|---|\n| 1 |", "append", "| 2 |", "", "| a |\n|---|\n| 1 |\n| 2 |"),
        ("a\nb c\nd", "replace", "x\ny", "a\nb", "x\ny c\nd"),
        ("Tea,  milk\nand cafe\u0301", "replace", "water", "MILK and café", "Tea,  water"),
        ("Tea\ntea\n", "replace", "", "tea\n", "Tea\n"),
        ("~~~\n- [ ] post\n~~~\n1) [ ] post parcel", "check", "", "post", "~~~\n- [ ] post\n~~~\n1) [x] post parcel"),
        ("- [ ] oat milk\n- [ ] milk", "check", "", "milk", "- [ ] oat milk\n- [x] milk"),
        ("- [ ] oat milk\n- [x] milk", "check", "", "- [ ] Milk", "- [ ] oat milk\n- [x] milk"),
        ("- [x] milk\n- [ ] milk", "check", "", "milk", "- [x] milk\n- [x] milk"),
        ("- [ ] pay rent\n- [ ] pay @2026-05-01", "check", "", "pay", "- [ ] pay rent\n- [x] pay @2026-05-01"),
        ("> * a\n>   + [X] deep [1]", "uncheck", "", "deep", "> * a\n>   + [ ] deep [1]"),
    ],
)
def test_edits(content, action, text, find, expected, line_end):
    assert edited(content.replace("\n", line_end), action, text, find) == expected.replace("\n", line_end)


@pytest.mark.parametrize(
    ("content", "action", "find", "candidates"),
    [
        ("- [ ] oat milk\n- [x] soy milk", "check", "milk", ["oat milk", "soy milk"]),
        ("- [ ] tea", "check", "milk", ["tea"]),
        ("# Log\n## Log", "section", "Log", ["Log", "Log > Log"]),
        ("# Plan\n```\n# Log\n```", "append", "Log", ["Plan"]),
        ("## Not done\n## Week 10", "section", "Done", ["Not done", "Week 10"]),
        ("## Week 10", "section", "## Week 1", ["Week 10"]),
        ("- [ ] fix issue 123", "check", "fix issue 12", ["fix issue 123"]),
        ("the category", "replace", "Cat", ["the category"]),
        ("aaa", "replace", "aa", ["aaa", "aaa"]),
        ("buy milk\nzzz", "replace", "by milk", ["buy milk"]),
    ],
)
def test_an_unclear_place_is_refused_with_the_candidates(content, action, find, candidates):
    with pytest.raises(UnclearPlaceError) as unclear:
        splice(content, action, "x", find)
    assert unclear.value.candidates == candidates


@pytest.mark.parametrize(
    ("content", "old", "new", "expected"),
    [
        ("#job #job/hr #jobs `#job`", "job", "work", "#work #work/hr #jobs `#job`"),
        ("#JOB/HR, http://a.example/#job\r\n```\n#job", "job/hr", "hr", "#hr, http://a.example/#job\r\n```\n#job"),
        ("#job #job/old #job/a", "job", "job/old", "#job/old #job/old #job/old/a"),
        ("#a/b #a/b/c #a", "a/b", "a", "#a #a/c #a"),
        ("README.md#a http://wiki/#a done.#a #b/c#a", "a", "z", "README.md#a http://wiki/#a done.#z #b/c#z"),
        ("#work #Work", "work", "Work", "#Work #Work"),
    ],
)
def test_renaming(content, old, new, expected):
    assert rename_tag(content, old, new) == rename_tag(expected, old, new) == expected


def test_due_dates_and_titles():
    forms = [
        "@2026-05-01",
        "due 2026-05-01",
        "Due: 2026-5-1",
        "📅 2026-05-01",
        "me@2026-05-01",
        "@2026-13-01",
        "2026-05-01",
    ]
    tasks = find_tasks("\n".join(f"- [ ] do {form}" for form in forms))
    assert [task.due for task in tasks] == [date(2026, 5, 1)] * 4 + [None] * 3
    assert find_tasks("- [ ] ship #now\n  soon\n#job #b")[0].text == "ship #now soon"
    assert title("#tag\n\n## **Big** [plan](http://a.example) `v2` #more\nbody") == "Big plan v2"


@pytest.mark.parametrize(
    ("cel", "constant"),
    [
        ("pinned || true", True),
        ("(false) && pinned", True),
        ("pinned && !(true)", True),
        ("pinned == true || has_link != false && pinned", False),
        ('content.contains("|| true")', False),
    ],
)
def test_constants_in_filters(cel, constant):
    assert has_constant(cel) == constant


LINES = [
    "text",
    "",
    "",
    "# A",
    "## B",
    "- [ ] one",
    "  - [x] two #job",
    "```",
    "#job",
    "`#job` #jobs #Job/hr",
    "> q",
    "  ",
    "1. i",
]
MEMOS = st.builds(str.join, st.sampled_from(["\n", "\r\n"]), st.lists(st.sampled_from(LINES), min_size=1, max_size=12))


@given(
    MEMOS, st.sampled_from(["append", "prepend"]), st.sampled_from(["NEW", "- NEW"]), st.sampled_from(["", "A", "B"])
)
def test_adding_keeps_every_byte_tag_and_task(content, action, text, find):
    assume(not find or [heading.title for heading in Outline(content).headings].count(find) == 1)
    change = splice(content, action, text, find)
    after = change.apply(content)
    assert (change.start, after.count("NEW")) == (change.end, 1)
    assert Outline(after).fence_at(after.index("NEW")) is None
    assert find_tags(after) == find_tags(content)
    assert [(task.done, task.text[:3]) for task in find_tasks(after)] == [
        (t.done, t.text[:3]) for t in find_tasks(content)
    ]
    assert "\r\n" not in content or after.count("\n") == after.count("\r\n")


@given(MEMOS, st.data())
def test_ticking_changes_one_character(content, data):
    numbered = "".join(f"{piece} n{n}x" for n, piece in enumerate(content.split(" one")))
    tasks = [task for task in find_tasks(numbered) if task.text.startswith("n")]
    assume(tasks)
    task = data.draw(st.sampled_from(tasks))
    after = edited(numbered, "check", find=task.text)
    assert [at for at, (old, new) in enumerate(zip(numbered, after, strict=True)) if old != new] == [task.box]
    assert edited(after, "uncheck", find=task.text) == numbered


@given(MEMOS, MEMOS)
def test_a_section_is_replaced_and_nothing_else(before, after):
    head, tail = before.replace("\r", "") + "\n\n# Mine\n", "\n\n# Next\n" + after.replace("\r", "")
    assume(Outline(head).fence_at(len(head)) is None)
    assert edited(f"{head}old\n## B\nold{tail}", "section", "new", "Mine") == f"{head}new{tail}"


@given(MEMOS)
def test_renaming_changes_the_tags_and_no_other_byte(content):
    def rest(text):
        edges = [0, *(edge for span in tag_spans(text) for edge in span), len(text)]
        return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

    after = rename_tag(content, "job", "work/x")
    assert set(find_tags(after)) == {renamed_tag(name, "job", "work/x") for name in find_tags(content)}
    assert rest(after) == rest(content)
