"""Verification with several changes, woken reviewers, and unusual files and repositories."""

import os
import time
from contextlib import closing

import attrs
import pytest

from opsx_host.ledger import Checked, Scope, open_ledger
from opsx_host.openspec import Project
from opsx_host.paths import Paths
from opsx_host.session import effects, events

from . import test_verification
from .test_verification import APPROVE, archive, code, git, phase, put, status

start, verified = test_verification.start, test_verification.verified
DONE = {"status": "done"}
OURS, THEIRS = "change: add-login", "change: dark-mode"


def put_away(folder):
    (folder.parent / "archive").mkdir(exist_ok=True)
    folder.rename(folder.parent / "archive" / f"2027-01-01-{folder.name}")


def test_work_without_a_coder_is_reviewed_in_a_file_that_an_earlier_change_wrote(host, verified):
    put_away(verified)
    git(host, "add", ".")
    git(host, "commit", "-m", "First")
    host.change(tasks="- [x] 1.1 Again\n")
    assert not status(host)["verified"]
    put(host, "src/login.py", "by hand\n")
    host.review("approve", card=OURS)

    assert "+by hand" in host.briefs[0]
    put(host, "src/login.py", "edited\n")
    assert phase(host) == "stale"


def test_a_shell_edit_of_another_changes_file_is_reviewed(host, start):
    start()
    host.change("dark-mode")
    code(host)
    code(host, {"src/shared.py": "theirs\n"}, card=THEIRS)
    code(host, {"src/shared.py": "ours\n"}, card=OURS)
    host.review("approve", card=OURS)

    assert "+ours" in host.briefs[0]


def test_the_coder_that_ends_first_does_not_take_the_others_files(host, start):
    start()
    host.change("dark-mode")
    ours, theirs = host.dispatch("coder", OURS, THEIRS)
    put(host, "src/login.py", "ours\n")
    host.write(theirs, host.cwd / "src/dark.py", "theirs\n")
    host.hand_in(theirs, DONE)
    host.hand_in(ours, DONE)
    host.collect(ours, theirs)
    host.review("approve", card=OURS)

    assert "+ours" in host.briefs[0]
    assert "dark.py" not in host.briefs[0]


def test_a_file_that_a_coder_writes_during_the_checks_is_not_their_product(host, start):
    start("if [ -e ../now ]; then rm ../now; echo ours > src/login.py; fi")
    host.change("dark-mode")
    [coder] = host.dispatch("coder", OURS)
    put(host, "src/app.py", "edited\n")
    put(host, "../now", "")
    host.request()
    asked = host.send(events.Preparation((events.Assignment("coder", THEIRS),), ""))
    host.announce(coder, host.cwd / "src/login.py")
    assert host.run_checks(asked)
    host.hand_in(coder, DONE)
    host.collect(coder)
    host.review("approve", card=OURS)

    assert "+ours" in host.briefs[0]


@pytest.mark.parametrize(("edits", "expected"), [(False, "approved"), (True, "revising")])
def test_a_woken_reviewer_judges_the_tree_that_it_woke_to(host, start, edits, expected):
    start()
    code(host)
    [reviewer] = host.dispatch("code-reviewer")
    host.hand_in(reviewer, {"status": "done", "verdict": "revise"})
    host.collect(reviewer)
    code(host, {"src/login.py": "fixed\n"})
    host.prompt("Look again.", reviewer)
    host.request(reviewer)
    if edits:
        put(host, "src/login.py", "the reviewer's\n")
    host.hand_in(reviewer, APPROVE)

    assert phase(host) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/login.py", "unreviewed\n"),
        ("openspec/changes/add-login/proposal.md", "Rewritten."),
        ("openspec/changes/add-login/tasks.md", "- [ ] 1.1 Write it\n"),
    ],
)
def test_archiving_an_accepted_change_does_not_verify_it(host, verified, opsx, path, text):
    put(host, path, text)
    host.opsx("accept add-login")
    put_away(verified)

    assert "**Not verified**" in opsx("summary", "add-login").stdout


@pytest.mark.parametrize("source", ['"$folder"', "openspec/changes/add-*"])
def test_moving_a_change_that_only_the_shell_can_name_is_refused(host, start, source):
    start()
    assert host.announce("main", command=f"mv {source} openspec/changes/archive/")[1]
    assert not host.announce("main", command=f"mv {source} logs/archive/")[1]


def test_odd_files_are_verified_and_stay_so_in_a_clone_with_autocrlf(
    host, start, opsx, monkeypatch
):
    start()
    [coder] = host.dispatch("coder")
    git(host, "mv", "src/app.py", "src/moved.py")
    for name in (os.fsdecode(b"tests/test_\xff.py"), "src/a\nb.py", "src/登录.py"):
        put(host, name, "@pytest.mark.skip\ndef test_a():\r\n")
    put(host, "src/image.bin", "\0\1")
    (host.cwd / "src/link").symlink_to("nowhere")
    host.hand_in(coder, DONE)
    host.collect(coder)
    host.review("approve")

    assert all(told.text.encode() for told in host.seen(effects.Tell))
    assert status(host)["verified"]
    assert archive(host) is None
    assert "**Verified**" in opsx("summary", "add-login").stdout
    git(host, "add", ".")
    git(host, "commit", "-m", "All")
    git(host, "clone", "-c", "core.autocrlf=true", ".", "../clone")
    monkeypatch.chdir(host.cwd.parent / "clone")
    assert opsx("check", "add-login").exit_code == 0


@pytest.mark.parametrize("top", [".", ".."])
def test_a_repository_with_no_commit_at_or_above_the_project(host, start, opsx, top):
    start("true", in_git=False)
    git(host, "init", top)
    put(host, f"{top}/.git/info/exclude", f"/home\n/{host.agent_dir.name}\n")
    host.restart()
    code(host, card=OURS)
    host.review("approve", card=OURS)

    assert (status(host)["verified"], opsx("check", "add-login").exit_code) == (True, 0)
    put(host, "src/login.py", "edited\n")
    assert (phase(host), opsx("check", "add-login").exit_code) == ("stale", 1)


def test_no_secret_reaches_the_receipt_or_the_summary(host, start, opsx):
    secret = "ghp_" + "a1B2" * 9
    folder = start(f"TOKEN={secret} true")
    (folder / "proposal.md").write_text(f"## Why\n\nIt fails with {secret}\n")
    code(host)
    host.review("approve", {"severity": "P2", "message": secret})

    texts = (opsx("summary", "add-login").stdout, (folder / "opsx-receipt.json").read_text())
    assert all("a1B2a1B2" not in text for text in texts)


def test_the_listing_of_the_archive_is_kept_only_until_it_changes(host, monkeypatch):
    monkeypatch.setattr("opsx_host.openspec._project._SECONDS_TO_SETTLE", -1)
    put_away(host.change())
    assert Project(host.cwd).archived("dark-mode") == []
    time.sleep(0.05)
    put_away(host.change("dark-mode"))

    assert len(Project(host.cwd).archived("dark-mode")) == 1


def test_the_summary_excuses_only_the_failures_of_the_newest_baseline(host, start, opsx):
    start(app="BROKEN\n")
    code(host)
    host.review("approve")
    assert "did not block it" in opsx("summary", "add-login").stdout

    with closing(open_ledger(Paths.outside_omp(host.cwd, os.environ), {})) as store:
        first = store.history(Scope(), Checked)[0]
        store.append([attrs.evolve(first, id="again", at=host.now + 1, results=())])

    summary = opsx("summary", "add-login").stdout
    assert "did not block it" not in summary
    assert "**Not verified**" in summary
