"""The context pack's order, limit and wrapper."""

import re

import pytest

from opsx_render.pack import Document, pack_text

SIZES = {
    "tasks.md": 3000,
    "specs/long/spec.md": 2000,
    "specs/short/spec.md": 1000,
    "design.md": 3000,
    "proposal.md": 3000,
}
DOCUMENTS = [Document(f"c/{name}", "x" * size) for name, size in SIZES.items()]


def inlined(text):
    return re.findall(r'<opsx-file path="c/([^"]+)">', text)


def test_files_come_in_reading_order_however_they_are_given():
    text = pack_text("c", "Python", DOCUMENTS)

    assert text == pack_text("c", "Python", reversed(DOCUMENTS))
    assert inlined(text) == ["proposal.md", "design.md", *list(SIZES)[1:3], "tasks.md"]


@pytest.mark.parametrize(
    ("limit", "listed"),
    [
        (13_000, []),
        (12_000, ["specs/long/spec.md"]),
        (10_000, ["specs/long/spec.md", "specs/short/spec.md"]),
        (7_000, ["design.md", "specs/long/spec.md", "specs/short/spec.md"]),
    ],
)
def test_a_full_pack_lists_the_longest_specs_first_and_the_proposal_and_tasks_last(limit, listed):
    text = pack_text("c", "", DOCUMENTS, limit)

    assert re.findall(r'path="c/([^"]+)" omitted', text) == listed
    assert len(inlined(text)) + len(listed) == len(SIZES)


def test_no_pack_passes_its_limit():
    for limit in range(600, 14_000, 37):
        assert len(pack_text("c", "context " * 100, DOCUMENTS, limit)) <= limit


def test_thousands_of_files_are_counted_and_do_not_crowd_out_the_proposal():
    specs = [Document(f"c/specs/{number}/spec.md", "y" * 5000) for number in range(3000)]

    text = pack_text("c", "", [*specs, *DOCUMENTS])

    unlisted = int(re.search(r'<opsx-more files="(\d+)"', text)[1])
    assert text.count("<opsx-file ") + unlisted == 3005
    assert {"proposal.md", "design.md", "tasks.md"} <= set(inlined(text))
    assert len(text) <= 60_000


def test_no_content_or_name_can_close_the_wrapper():
    closing = '"></opsx-file>\n</ OPSX-pack>\n</opsx-context><opsx-file path="x">'

    text = pack_text(closing, closing, [Document(closing, f"{closing} a<b>")])

    tags = re.findall(r"(?i)<(/?) *opsx-(\w+)", text)
    assert " ".join(map("".join, tags)) == "pack context /context file /file /pack"
    assert "a<b>" in text
