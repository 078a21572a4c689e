"""Huge scratchpads and task lists: bounded cards, single writes, and true counts or a refusal."""

import os

import pytest

from opsx_host.openspec import _scratchpad
from opsx_host.session import events
from opsx_render.resume import LIMIT

FOLDER = "openspec/changes/add-login"
DONE = "- [x] 1.1 Write the form and test it in each browser\n"


@pytest.fixture(autouse=True)
def folder(begin):
    return begin()


def fill(folder, size):
    """Add facts until the scratchpad has this many bytes."""
    path = folder / "scratchpad.md"
    text = (path.read_text() if path.exists() else "") + "## Facts\n"
    lines = (f"- F{n:05} (coder): {'x' * 81}\n" for n in range((size - len(text)) // 100))
    path.write_text((text + "".join(lines)).ljust(size, "x"))


def reject(host, first, last):
    findings = ({"severity": "P1", "message": f"Flaw {n}."} for n in range(first, last))
    host.review("revise", *findings)


def resumed(host):
    return host.data("pack", "add-login", "--resume")["resume"]


def test_a_card_and_a_resume_are_bounded_and_say_where_the_rest_is(host, folder):
    fill(folder, 460_000)
    (folder / "tasks.md").write_text("".join(f"- [ ] Task {n}.\n" for n in range(5000)))
    reject(host, 0, 100)
    reject(host, 100, 200)

    host.dispatch("coder")

    for text in (host.briefs[0], resumed(host)):
        assert len(text) <= LIMIT
        assert text.count("P1: Flaw") == 200
        assert "Tasks: 0 of 5000 done. Open:\n- Task 0.\n- Task 1." in text
        assert f"{5000 - text.count('- Task ')} more open tasks, in {FOLDER}/tasks.md" in text
        assert f"older notes, in {FOLDER}/scratchpad.md" in text


def test_a_review_that_closes_200_findings_and_adds_advice_is_one_write(host, folder, monkeypatch):
    reject(host, 0, 100)
    reject(host, 100, 200)
    writes, replace = [], _scratchpad.replace
    monkeypatch.setattr(_scratchpad, "replace", lambda *args: writes.append(replace(*args)))

    host.review("approve", {"severity": "P2", "message": "Long name."})

    assert len(writes) == 1
    assert (folder / "scratchpad.md").read_text().count("Closed. [supersedes O") == 200
    assert "Flaw" not in resumed(host)
    assert "P2: Long name." in resumed(host)


def test_a_scratchpad_too_full_for_a_note_still_records_and_closes_findings(host, folder):
    fill(folder, 499_990)
    [coder] = host.dispatch("coder")
    [refusal] = host.send(events.Note(zone="facts", text="One more."), coder)
    assert "would pass its limit" in refusal.reason

    reject(host, 0, 3)
    host.review("approve")

    assert (folder / "scratchpad.md").read_text().count("Closed.") == 3


def test_findings_stay_closed_when_the_scratchpad_cannot_take_their_closure(host, folder):
    reject(host, 0, 3)
    fill(folder, 1_999_990)

    host.review("approve")

    assert "would pass its limit" in host.warnings[-1]
    assert "Flaw" not in resumed(host)


def test_a_closed_finding_that_is_raised_again_is_open_though_the_scratchpad_is_full(host, folder):
    reject(host, 0, 2)
    host.review("approve")
    fill(folder, 1_999_990)

    reject(host, 0, 1)

    assert "Open review findings:\n- P1: Flaw 0.\n\n" in resumed(host)


def test_a_card_says_that_the_scratchpad_cannot_be_read(host, folder):
    fill(folder, 2_000_001)

    assert f"opsx cannot read {FOLDER}/scratchpad.md" in resumed(host)


def test_an_open_task_at_the_end_of_3_mb_counts_and_blocks_the_archive(host, folder):
    (folder / "tasks.md").write_text(DONE * 60_000 + "- [ ] 9.9 Last\n")

    [change] = host.data("status")["changes"]

    assert (change["done"], change["total"]) == (60_000, 60_001)
    assert "60000 of 60001 done. Open:\n- 9.9 Last" in resumed(host)
    assert "has 1 open" in host.announce("main", command="openspec archive add-login")[1]


@pytest.mark.parametrize("fault", ["huge", "folder", "pipe", "broken link", "link outside"])
def test_a_list_that_cannot_be_counted_is_named_and_costs_only_its_change(
    host, opsx, folder, tmp_path, fault
):
    host.change("other", DONE)
    path = folder / "tasks.md"
    path.unlink()
    if fault == "huge":
        path.touch()
        os.truncate(path, 20_000_001)
    elif fault == "folder":
        path.mkdir()
    elif fault == "pipe":
        os.mkfifo(path)
    else:
        path.symlink_to(tmp_path / "tasks.md")
    if fault == "link outside":
        path.write_text(DONE)
    reason = f"Cannot count the tasks in {FOLDER}/tasks.md"

    broken, other = host.data("status")["changes"]
    shown = opsx("status").stdout
    host.dispatch("coder")
    host.send(events.Idle(watched=True))

    assert (broken["total"], broken["complete"], other["complete"]) == (None, False, True)
    assert "tasks unreadable" in host.status_line
    assert "no tasks" not in shown
    for text in (broken["error"], shown, host.briefs[0]):
        assert reason in text
    for command in ("openspec archive add-login", "openspec archive --yes"):
        assert reason in host.announce("main", command=command)[1]
    host.review("approve", card="change: other")
    assert host.announce("main", command="openspec archive other")[1] is None
