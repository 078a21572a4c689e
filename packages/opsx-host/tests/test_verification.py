"""Checks reject before a review, and an approval holds only for the content that it saw."""

import json
import os
import shutil
import subprocess

import pytest

from opsx_host.session import effects, events

PATH = os.environ["PATH"]
APPROVE = {"status": "done", "verdict": "approve"}
CHECK = "echo >> ../runs; ! grep -rh BROKEN src"
TEST = "def test_login():\n    assert login()\n"


def git(host, *words):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    subprocess.run(["git", *who, *words], cwd=host.cwd, check=True, capture_output=True)


def put(host, path, text):
    (host.cwd / path).parent.mkdir(parents=True, exist_ok=True)
    (host.cwd / path).write_bytes(text.encode())


@pytest.fixture
def start(host, begin, monkeypatch):
    """Begins on a committed project with one check, whose tasks are ticked."""
    monkeypatch.setenv("PATH", PATH)

    def start(check=CHECK, *, in_git=True, app="pass\n"):
        put(host, "src/app.py", app)
        put(host, "tests/test_login.py", TEST)
        checks = f"checks: [{json.dumps(check)}]\n" if check else ""
        folder = begin(checks, tasks="- [x] 1.1 Write it\n")
        if in_git:
            for words in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
                git(host, *words)
        return folder

    return start


def code(host, files=None, card="Go."):
    """Run a coder that writes these files with the shell. `None` deletes one."""
    [coder] = host.dispatch("coder", card)
    for path, text in (files or {"src/login.py": "good\n"}).items():
        if text is None:
            (host.cwd / path).unlink()
        else:
            put(host, path, text)
    host.hand_in(coder, {"status": "done", "summary": "Wrote it.", "verification": ["ran it"]})
    host.collect(coder)
    return coder


def status(host):
    return host.data("status")["changes"][0]


def phase(host, loop="code"):
    return status(host)["loops"][loop]["phase"]


def runs(host):
    return len((host.cwd.parent / "runs").read_text())


def archive(host):
    return host.announce("main", command="openspec archive add-login --yes")[1]


@pytest.fixture
def verified(host, start):
    folder = start()
    code(host)
    assert "It is verified." in host.review("approve")
    return folder


def test_failing_checks_refuse_the_review_and_raise_the_next_coder(host, start):
    start()
    first = code(host, {"src/login.py": "BROKEN here\n"})

    assert "uses no review round" in host.delegate("code-reviewer", "Go.")
    assert (status(host)["checks"], status(host)["loops"]["code"]["round"]) == ("failed", 1)
    second = code(host)

    assert "BROKEN here" in host.briefs[0]
    assert host.model[first] == "plan/gemini-3.8-flash"
    assert host.model[second] == "plan/claude-fable-5-1"
    host.review("approve")
    assert (status(host)["verified"], status(host)["checks"]) == (True, "passed")


def test_the_cost_command_agrees_with_the_workflow_on_what_is_verified(host, start):
    start()
    code(host, {"src/login.py": "BROKEN here\n"})
    host.delegate("code-reviewer", "Go.")
    code(host)
    use = events.Use(id="use", at=host.now, provider="plan", model="m", input=9, usd=2)
    host.send(events.Used((use,)))
    assert host.data("cost")["efficiency"]["verified"] is None

    host.review("approve")

    assert status(host)["verified"]
    figures = host.data("cost")["efficiency"]
    assert figures["verified"]["changes"] == 1
    assert figures["first_pass"] == {"passed": 0, "judged": 1, "rate": 0}
    assert "Reviews spared by failing checks: 1" in host.opsx("cost")


def test_every_line_of_a_check_must_succeed(host, start):
    start("false\ntrue")
    assert host.delegate("code-reviewer", "Go.")


def test_three_failures_stop_the_loop_and_the_same_content_is_checked_once(host, start):
    start()
    code(host, {"src/login.py": "BROKEN\n"})
    refusals = [host.delegate("code-reviewer", "Go.") for _ in range(3)]

    assert "failed three times" in refusals[-1]
    assert "failed three times" in host.delegate("coder", "Go.")
    assert runs(host) == 2
    host.opsx(f"attention resolve {host.items[0]['id']}")
    host.delegate("code-reviewer", "Go.")
    assert runs(host) == 3


def test_a_reviewer_that_no_task_call_started_is_checked_too(host, start):
    start()
    code(host, {"src/login.py": "BROKEN\n"})

    assert not host.request(host.spawn("code-reviewer", "Go."))
    assert "BROKEN" in host.result("eval")


def test_a_check_that_failed_before_does_not_block_and_both_outputs_are_shown(host, start, opsx):
    start(app="BROKEN before\n")
    code(host, {"src/login.py": "BROKEN after\n"})
    host.review("approve")

    assert host.briefs[0].count("BROKEN before") == 2
    assert any("will not block it" in warning for warning in host.warnings)
    assert "failed before this change too" in opsx("summary", "add-login").stdout
    assert opsx("check", "add-login").exit_code == 0


def test_work_that_failed_before_any_coder_never_becomes_the_baseline(host, start):
    start()
    put(host, "src/login.py", "BROKEN\n")
    assert host.delegate("code-reviewer", "Go.")
    code(host, {"src/other.py": "good\n"})

    assert host.delegate("code-reviewer", "Go.")


def test_the_card_has_the_changes_own_diff_its_flags_and_the_report(host, start, opsx):
    start(f"{CHECK} && date +%N > coverage.xml")
    put(host, "src/app.py", "dirty before\n")
    code(host, {"src/登录.py": "good\r\n", "tests/test_login.py": None})
    host.review("approve")

    [card] = host.briefs
    assert all(part in card for part in ("登录.py", "+good", "Wrote it. ran it", "` passed"))
    assert "test deleted: tests/test_login.py" in card
    assert "dirty before" not in card
    assert "b/coverage.xml" not in card
    assert "Test deleted: `tests/test_login.py" in opsx("summary", "add-login").stdout
    assert (status(host)["verified"], status(host)["checks"]) == (True, "passed")


def test_a_second_review_gets_the_findings_and_only_what_changed(host, start):
    start()
    code(host, {"src/login.py": "first\n", "src/salt.py": "constant\n"})
    host.review("revise", {"severity": "P1", "message": "The salt is constant."})
    code(host, {"src/salt.py": "random\n"})
    host.review("approve")

    assert all(part in host.briefs[0] for part in ("+random", "The salt is constant."))
    assert "+first" not in host.briefs[0]


@pytest.mark.parametrize("path", ["src/login.py", "openspec/changes/add-login/specs/a/spec.md"])
def test_an_edit_of_a_reviewed_file_or_a_spec_makes_the_approval_stale(host, verified, path, opsx):
    put(host, path, "edited\n")

    assert (phase(host), status(host)["verified"]) == ("stale", False)
    assert "opsx accept add-login" in archive(host)
    assert opsx("check", "add-login").exit_code == 1


def test_a_new_file_by_the_main_session_makes_it_stale_until_that_is_undone(host, verified, opsx):
    host.request()
    assert host.seen(effects.Allow)[-1].watches_writes
    call, _ = host.announce("main")
    put(host, "src/extra.py", "new\n")
    host.conclude("main", call)

    assert (phase(host), opsx("check", "add-login").exit_code) == ("stale", 1)
    (host.cwd / "src/extra.py").unlink()
    assert (phase(host), opsx("check", "add-login").exit_code) == ("approved", 0)


def test_ticks_commits_and_other_changes_leave_an_approval_alone(host, start):
    folder = start()
    host.change("dark-mode")
    code(host)
    code(host, {"src/dark.py": "one\n"}, card="change: dark-mode")
    (folder / "tasks.md").write_text("- [ ] 1.1 Write it\n")
    assert "1 open task" in host.review("approve", card="change: add-login")
    assert "dark.py" not in host.briefs[0]

    code(host, {"src/dark.py": "two\n"}, card="change: dark-mode")
    (folder / "tasks.md").write_text("- [x] 1.1 Write it\n")
    git(host, "add", ".")
    git(host, "commit", "-m", "All")

    assert (status(host)["verified"], status(host)["checks"]) == (True, "outdated")
    assert archive(host) is None


def test_a_reviewer_that_edits_a_test_gives_no_approval(host, start):
    start()
    code(host)
    [reviewer] = host.dispatch("code-reviewer")
    put(host, "tests/test_login.py", "")
    host.restart()
    host.hand_in(reviewer, APPROVE)

    assert phase(host) == "revising"
    assert any("tests/test_login.py" in warning for warning in host.warnings)


def test_a_reviewer_beside_a_coder_gives_no_approval(host, start):
    start()
    [coder], [reviewer] = host.dispatch("coder"), host.dispatch("code-reviewer")
    host.request(coder)
    host.hand_in(reviewer, APPROVE)

    assert phase(host) == "revising"


def test_a_finding_closes_only_when_the_whole_round_approves(host, start):
    folder = start()
    host.review("revise", {"severity": "P1", "message": "The salt is constant."})
    first, second = host.dispatch("code-reviewer", "One.", "Two.")
    host.hand_in(first, APPROVE)
    assert phase(host) == "revising"
    host.hand_in(second, {"status": "done", "verdict": "revise"})
    code(host)

    assert "The salt is constant." in host.briefs[0]
    assert "Closed" not in (folder / "scratchpad.md").read_text()


def test_a_finding_in_a_section_outlives_the_sidecar(host, start):
    start()
    [reviewer] = host.dispatch("code-reviewer")
    host.hand_in(reviewer, {"severity": "P0", "message": "Wrong."}, sections=("findings",))
    host.restart()
    host.hand_in(reviewer, APPROVE | {"findings": []})

    assert phase(host) == "revising"


def test_a_proposal_goes_stale_and_its_open_findings_refuse_a_coder(host, start):
    folder = start()
    host.review("approve", agent="proposal-reviewer")
    (folder / "proposal.md").write_text("Rewritten.")
    assert phase(host, "proposal") == "stale"

    host.review("revise", {"severity": "P0", "message": "Wrong."}, agent="proposal-reviewer")
    assert "1 open P0 or P1" in host.delegate("coder", "Go.")
    host.opsx("accept add-login")
    assert host.delegate("coder", "Go.") is None


def test_only_a_verified_or_accepted_change_is_archived(host, start):
    folder = start()
    code(host)
    assert "has no approval" in archive(host)
    (folder / "tasks.md").write_text("- [ ] 1.1 Archive this change\n")
    assert "opsx accept add-login" in archive(host)
    assert "only the user" in host.announce("main", command="opsx accept add-login")[1]

    host.opsx("accept add-login")
    assert archive(host) is None
    put(host, "src/login.py", "edited\n")
    assert archive(host)


@pytest.mark.parametrize("archived", [True, False])
def test_archiving_or_deleting_a_change_closes_its_items(host, start, archived):
    folder = start()
    for _ in range(3):
        host.review("revise")
    assert host.items
    (folder.parent / "archive").mkdir()
    folder.rename((folder.parent / "archive" if archived else host.cwd) / "2027-01-01-add-login")

    assert host.items == []


def test_a_coder_may_add_its_own_file_to_the_folder_but_no_receipt(host, start):
    folder = start()
    [coder] = host.dispatch("coder")

    assert host.write(coder, folder / "checks.md", "All pass.") is None
    assert host.write(coder, folder / "opsx-receipt.json", "{}")
    assert host.write(coder, folder / "specs" / "new" / "spec.md", "")


def test_the_review_state_is_restated_after_a_compaction(host, start):
    start()
    host.review("revise", {"severity": "P1", "message": "The salt is constant."})
    [told] = host.send(events.Compacted())

    for text in (told.text, host.prompt("go on", forgot=True)):
        assert all(part in text for part in ("round 2 of 3", "The salt is constant.", "1 of 1"))


def test_reopening_a_long_session_mentions_resume(host, start):
    start()
    host.send(events.Start("resume", True, "plan/glm-5.2", tokens=80_000))
    assert "/opsx resume add-login" in host.notices("info")[-1]


def test_without_checks_or_git_the_status_says_so(host, start):
    start(None, in_git=False)
    code(host)
    host.review("approve")

    assert (status(host)["verified"], status(host)["checks"]) == (True, "none")
    assert all(part in host.opsx("status") for part in ("unchecked", "not in git"))


def test_checks_that_cannot_be_read_verify_nothing(host, begin):
    begin("checks: [{timeout: 3}]")
    assert "opsx config check" in host.delegate("code-reviewer", "Go.")


def test_check_and_summary_need_no_ledger_and_outlive_archiving(host, verified, opsx):
    host.plugin.close()
    shutil.rmtree(host.agent_dir)
    shutil.rmtree(host.cwd / ".omp")
    (verified.parent / "archive").mkdir()
    verified.rename(verified.parent / "archive" / "2027-01-01-add-login")

    assert host.data("check", "add-login")["checks"][0]["status"] == "passed"
    assert not host.agent_dir.exists()
    assert "**Verified**" in opsx("summary", "add-login").stdout
    put(host, "src/unreviewed.py", "BROKEN\n")
    assert "Its checks fail." in opsx("check", "add-login").stdout


@pytest.mark.parametrize("text", ["", "[]", "<<<<<<< HEAD", '{"format": 1}', '{"format": 2}'])
def test_a_damaged_receipt_is_named(host, verified, opsx, text):
    (verified / "opsx-receipt.json").write_text(text)
    result = opsx("check", "add-login")

    assert result.exit_code == 1
    assert "opsx-receipt.json" in result.stderr


def test_what_the_summary_quotes_stays_text(host, start, opsx):
    folder = start()
    (folder / "proposal.md").write_text("## Why\n\n<img src=x> for @team\n")
    code(host)
    host.review("approve", {"severity": "P2", "message": "[a](b) `c`"})

    text = opsx("summary", "add-login").stdout
    assert all(part in text for part in (r"\<img src=x\>", r"\[a\](b) \`c\`", "`src/login.py`"))
    assert "@team" not in text
