"""The scratchpad: its format, hand edits, parallel writers and restoring."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opsx_host.errors import UserError
from opsx_host.openspec import NewNote, Note, Project, keeps_everything

RELEASED = (Path(__file__).parent / "fixtures" / "scratchpad-0.1.md").read_text("utf-8")
ENTRIES = [
    Note("F1", "facts", "planner", "Sessions expire after 30 minutes."),
    Note("F2", "facts", "coder", "Sessions expire after 15 minutes.", "F1", "src/session.py:12"),
    Note(
        "F3",
        "facts",
        "coder",
        "The log shows:\n\n## Decisions\n- D9 (planner): [supersedes F2: quoted]",
    ),
    Note("D1", "decisions", "planner", "令牌存放在 cookie 中。"),
    Note("V1", "verification", "coder", "`pytest tests/auth`: 12 passed."),
    Note("O1", "open-issues", "code-reviewer", "P1 src/login.py: the redirect is not checked."),
]
ZONES = st.sampled_from(["facts", "decisions", "verification", "open-issues"])
PIECES = [
    *("\n", "\n", "\n", "\r\n", "\r", "\u2028", " ", "  ", "\t", "\ufeff", "\\", "]", "**", "a"),
    *("- ", "1. ", "# ", "## Facts", "### decisions", "## Open issues", "```", "~~~"),
    *("F1: ", "- F2 (coder): ", "- D1 (x): ", "[supersedes F1: why]", "[supersedes "),
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)
seeded = settings(
    derandomize=True,
    deadline=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


@pytest.fixture
def pad(tmp_path):
    change = Project(tmp_path / "project").change("add-login")
    change.path.mkdir(parents=True)
    (change.path / "proposal.md").touch()
    return change.scratchpad


def save(pad, text):
    pad.path.write_bytes(text.encode())


def files(pad):
    return sorted(path.name for path in pad.path.parent.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n"])
def test_a_released_scratchpad_opens_however_it_is_saved(pad, encoding, line_end):
    pad.path.write_bytes(RELEASED.replace("\n", line_end).encode(encoding))

    assert pad.entries() == ENTRIES
    assert pad.live() == ENTRIES[1:]
    added = pad.append("open-issues", "coder", "more")
    assert pad.entries() == [*ENTRIES, added]


def test_appending_writes_the_released_format(pad):
    assert (pad.read(), pad.entries()) == ("", [])

    for e in sorted(ENTRIES, key=lambda entry: entry.id[1]):
        assert (
            pad.append(e.zone, e.author, e.text, supersedes=e.supersedes, evidence=e.evidence) == e
        )

    assert pad.read() == RELEASED
    assert files(pad) == ["proposal.md", "scratchpad.md"]


def test_a_scratchpad_written_by_hand_opens_whole_and_keeps_its_ids(pad):
    save(
        pad,
        "# Scratchpad\n### FACTS:\n* no id\n- **F1** (planner): bold\n- F1: same id\n  - nested\n"
        "#### Database\nA paragraph\nthat wraps.\n```sh\n# facts\n- flag\n```\n"
        "# 4. Open Questions\n  1. indented\n  2. twice\n",
    )
    expected = [
        ("F2", "no id"),
        ("F1", "bold"),
        ("F3", "same id\n- nested"),
        ("F4", "A paragraph\nthat wraps.\n```sh\n# facts\n- flag\n```"),
        ("O1", "indented"),
        ("O2", "twice"),
    ]
    assert [(e.id, e.text) for e in pad.entries()] == expected

    pad.append("facts", "coder", "new", supersedes="f2", evidence="a.py")
    pad.append("decisions", "coder", "a missing zone")

    live = [(e.id, e.text) for e in pad.live()]
    assert live == [*expected[1:4], ("F5", "new"), *expected[4:], ("D1", "a missing zone")]


@seeded
@given(TEXTS, ZONES, TEXTS, TEXTS, TEXTS)
def test_whatever_is_there_and_is_said_an_append_adds_exactly_one_entry(
    pad, start, zone, author, text, evidence
):
    save(pad, start)
    before = pad.entries()
    old = before[0].id if before else None

    added = pad.append(zone, author, f"{text}.", supersedes=old, evidence=f"{evidence}.")

    after = pad.entries()
    after.remove(added)
    assert after == before
    assert keeps_everything(start, pad.read())


@seeded
@given(st.binary(max_size=60) | TEXTS.map(str.encode))
def test_any_bytes_open_with_distinct_ids(pad, content):
    pad.path.write_bytes(content)

    ids = [entry.id for entry in pad.entries()]

    assert len(ids) == len(set(ids))


@seeded
@given(TEXTS, TEXTS)
def test_restoring_keeps_the_baseline_and_a_new_entry(pad, baseline, overwritten):
    save(pad, overwritten)
    pad.append("verification", "coder", "precious")

    pad.restore(baseline)

    assert keeps_everything(baseline, pad.read())
    assert "precious" in pad.read()
    assert not pad.restore(baseline)


def test_restoring_puts_entries_back_and_keeps_a_rewrite_as_a_new_one(pad):
    edited = RELEASED.replace("- F1 (planner): Sessions expire after 30 minutes.\n", "")
    save(pad, edited.replace("12 passed", "all passed") + "- O2 (coder): new\n")

    assert pad.restore(RELEASED)

    assert pad.entries() == [
        *ENTRIES[:5],
        Note("V2", "verification", "coder", "`pytest tests/auth`: all passed."),
        ENTRIES[5],
        Note("O2", "open-issues", "coder", "new"),
    ]


def test_restoring_brings_back_a_deleted_file_but_not_an_archived_change(pad):
    assert pad.restore(RELEASED)
    assert pad.read() == RELEASED

    shutil.rmtree(pad.path.parent)

    assert not pad.restore(RELEASED)
    assert not pad.path.parent.exists()


@pytest.mark.parametrize(
    ("after", "kept"),
    [
        ("\ufeffa \r\n\r\nnew\r\nb\r\nb", True),
        ("a\nb\n", False),
        ("b\na\nb\n", False),
        ("a, or not\nb\nb\n", False),
    ],
)
def test_append_only_means_every_line_in_order(after, kept):
    assert keeps_everything("a\nb\nb\n", after) is kept


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"supersedes": "F9", "evidence": "a.py"}, "no entry F9"),
        ({"supersedes": "F1", "evidence": " "}, "give the evidence"),
        ({"text": "\n"}, "needs a text"),
        ({"text": "x" * 8001}, "at most 8000 characters"),
        ({"zone": "notes"}, "facts, decisions, verification, open-issues"),
    ],
)
def test_a_bad_entry_is_refused_and_changes_nothing(pad, arguments, message):
    save(pad, RELEASED)

    with pytest.raises(UserError, match=message):
        pad.append(**{"zone": "facts", "author": "coder", "text": "x", **arguments})

    assert pad.read() == RELEASED
    assert files(pad) == ["proposal.md", "scratchpad.md"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"- caf\xe9\n", "not UTF-8"), (b"x" * 500_000, "limit"), (b"x" * 2_000_001, "at most")],
    ids=["latin-1", "full", "huge"],
)
def test_a_file_that_cannot_take_an_entry_is_left_as_it_is(pad, content, message):
    pad.path.write_bytes(content)

    with pytest.raises(UserError, match=message):
        pad.append("facts", "coder", "x")

    assert pad.path.read_bytes() == content


def test_entries_added_together_go_to_their_zones_or_none_does(pad):
    save(pad, RELEASED)
    new = [NewNote(zone, "coder", "x") for zone in ("open-issues", "facts", "facts")]
    with pytest.raises(UserError, match="no entry F9"):
        pad.extend(lambda _: [*new, NewNote("facts", "coder", "x", "F9", "a.py")])
    assert pad.read() == RELEASED

    pad.extend(lambda _: new)

    assert [e.id for e in pad.entries()] == ["F1", "F2", "F3", "F4", "F5", "D1", "V1", "O1", "O2"]


def test_appending_never_creates_a_change(tmp_path):
    change = Project(tmp_path).change("ghost")

    with pytest.raises(UserError, match="openspec new change ghost"):
        change.scratchpad.append("facts", "planner", "x")

    assert not change.path.exists()


def test_a_link_out_of_the_project_is_neither_read_nor_written(pad, tmp_path):
    outside = tmp_path / "notes.md"
    outside.write_text("- private\n")
    pad.path.symlink_to(outside)

    with pytest.raises(UserError, match="outside the project"):
        pad.append("facts", "coder", "x")

    assert (pad.read(), outside.read_text()) == ("", "- private\n")


def test_the_lock_of_a_dead_writer_is_cleared(pad):
    lock = pad.path.with_name(".scratchpad.md.lock")
    lock.touch()
    os.utime(lock, (0, 0))

    pad.append("facts", "coder", "x")

    assert files(pad) == ["proposal.md", "scratchpad.md"]


WRITER = """
import pathlib, sys
from opsx_host.openspec import find_project
pad = find_project(pathlib.Path.cwd()).change("add-login").scratchpad
print(flush=True)
sys.stdin.read()
for number in range(40):
    entry = pad.append("facts", sys.argv[1], str(number))
    print(entry.id, entry.author, entry.text)
"""


def test_parallel_processes_lose_nothing_and_share_no_id(pad):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, name], cwd=pad.path.parent, **pipes)
        for name in "abcd"
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    told = []
    for writer in writers:
        with writer:
            told += writer.stdout.read().splitlines()

    assert len(told) == 160
    assert sorted(f"{e.id} {e.author} {e.text}" for e in pad.entries()) == sorted(told)
    assert files(pad) == ["proposal.md", "scratchpad.md"]
