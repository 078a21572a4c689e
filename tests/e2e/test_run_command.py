"""What `opsx run` asks of real OpenSpec, and shows on a real terminal."""

import sys

from harness.runs import add_project, answer_well, documents

ON_A_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"


def test_openspec_refuses_a_change_with_errors_before_any_request(planned_once):
    world = add_project(planned_once, "bad", "good")
    world.write("openspec/changes/bad/specs/bad/spec.md", "No requirement.\n")

    for words in (["bad"], ["--all"]):
        result = world.opsx("run", *words)
        assert result.returncode == 1
        assert "`openspec validate bad` says" in result.stderr
    assert "1. good: cap" in world.opsx("run", "good", "--dry-run").check().stdout
    assert not world.server.requests


def test_a_terminal_shows_live_progress_and_then_the_table(planned_once):
    world = add_project(planned_once, "one")
    world.server.on(kind="subagent").reply(answer_well, loop=True)
    command = ("env", "TERM=xterm", sys.executable, "-c", ON_A_TERMINAL, "opsx", "run", "one")

    shown = world.run(*command, timeout=180).check().stdout

    assert "one: coding" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l"), "the cursor is back"
    assert shown.split()[-6:] == ["one", "verified", "$0.00", "git", "merge", "opsx/one"]


def test_a_change_may_modify_a_requirement_that_an_earlier_one_adds(planned_once):
    world = add_project(planned_once, "first", "second")
    added = documents("first")["openspec/changes/first/specs/first/spec.md"]
    world.write("openspec/changes/second/specs/first/spec.md", added.replace("ADDED", "MODIFIED"))

    assert "2. second: after first" in world.opsx("run", "--all", "--dry-run").check().stdout


def test_the_next_command_merges_a_change_whose_folders_were_never_committed(planned_once):
    world = add_project(planned_once, checks="true")
    for path, text in (documents("first") | documents("second") | documents("unrelated")).items():
        world.write(path, text)
    world.write("openspec/changes/second/.openspec.yaml", "depends_on: [first]\n")
    world.server.on(kind="subagent").reply(answer_well, loop=True)

    table = world.run("opsx", "run", "first", "second", timeout=180).check().stdout
    world.run("sh", "-c", table.splitlines()[-1].partition("$0.00")[2]).check()

    for name in ("first", "second"):
        world.opsx("check", name).check()
    assert (world.project / "openspec/changes/unrelated/tasks.md").exists()
