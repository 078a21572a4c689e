"""`opsx run` with real git and a real ledger, and with stand-ins for `build`, omp and OpenSpec."""

import json
import os
import shutil
import signal
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from opsx_host import checks, omp, workflow
from opsx_host.install import _plugin_folder
from opsx_host.ledger import LedgerError, WorkItem, open_ledger, project_id
from opsx_host.paths import Paths
from opsx_host.runner import Ending, _claims, _dependencies, _notify, _queue
from opsx_host.workflow import Workspace
from opsx_render import Voice

from .real_git import Checkout

PROGRAMS = [shutil.which(name) for name in ("git", "cat", "sleep")]


class Project:
    """A repository to run in. `acts` says how each change ends, or what it does."""

    def __init__(self, host, opsx):
        self.host, self.opsx = host, opsx
        self.paths = Paths.outside_omp(host.cwd, os.environ)
        self.bin = Path(os.environ["PATH"])
        self.acts, self.started, self.verified, self.linked = {}, {}, set(), True
        for program in PROGRAMS:
            (self.bin / Path(program).name).symlink_to(program)
        self.program("omp", "exit 1")
        self.program("openspec", """echo '{"items": []}'""")
        _plugin_folder._build(self.paths.plugin, Voice())
        self.configure()
        self.git = Checkout(host.cwd, {"openspec/config.yaml": "schema: spec-driven\n"})
        self.git.git("config", "user.name", "Test")
        self.git.git("config", "user.email", "test@example.com")

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def configure(self, text=""):
        self.host.opsx_yml(f"checks: ['exit 0']\n{text}")

    def add(self, *names, **dependencies):
        for name in (*names, *dependencies):
            folder = self.host.change(name)
            (folder / ".openspec.yaml").write_text(f"depends_on: [{dependencies.get(name, '')}]\n")

    def ask_omp(self, *words):
        plugins = [{"name": _plugin_folder.NAME, "enabled": self.linked}]
        answers = {"plugin": {"npm": plugins}, "models": self.host.rows(), "usage": {"reports": []}}
        return answers[words[0]]

    def build(self, run, name, starts_from):
        self.started[name] = list(starts_from)
        act = self.acts.get(name, "verified")
        outcome = (act(run) or "verified") if callable(act) else act
        return Ending(name, outcome, "Why.", f"opsx/{name}", name.upper(), 10**9, f"go {name}")

    def built(self, _workspace, name):
        return Ending(name, "verified", "", commit=name.upper()) if name in self.verified else None

    def run(self, *words, code=0):
        self.result = self.opsx("run", *words, "--json")
        assert self.result.exit_code == code, self.result.output
        return {it["name"]: it["outcome"] for it in json.loads(self.result.stdout)["changes"]}

    def refusal(self, *words, code=1):
        result = self.opsx("run", *words)
        assert (result.exit_code, result.stdout, self.started) == (code, "", {}), result.output
        return result.stderr

    def items(self, *names):
        return [WorkItem(project_id(self.host.cwd), name) for name in names]


@pytest.fixture
def project(host, opsx, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "OMPCODE", "EMAIL"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    project = Project(host, opsx)
    monkeypatch.setattr(omp, "ask", project.ask_omp)
    monkeypatch.setattr(_queue, "build", project.build)
    monkeypatch.setattr(_queue, "built", project.built)
    monkeypatch.setattr(_dependencies, "built", project.built)
    return project


@pytest.fixture
def other_run(project):
    with closing(open_ledger(project.paths, {})) as store:
        yield store


def test_dependants_start_from_their_dependencies_and_overlaps(project):
    project.add("c", "z", a="z")
    spec = "## ADDED Requirements\n\n### Requirement: Login\nIt SHALL work.\n"
    project.git.write({f"openspec/changes/{name}/specs/login/spec.md": spec for name in "ac"})

    project.run("--all")

    assert list(project.started.items()) == [("z", []), ("a", ["Z"]), ("c", ["A"])]
    assert json.loads(project.result.stdout)["changes"][0] == {
        "name": "z",
        "outcome": "verified",
        "branch": "opsx/z",
        "commit": "Z",
        "billed_usd": 1.0,
        "message": "Why.",
    }


@pytest.mark.parametrize(
    ("first", "second", "code"),
    [
        ("waiting", "verified", 4),
        ("waiting", "paused", 3),
        ("paused", "stopped", 1),
        ("blocked", "waiting", 1),
        ("failed", "verified", 1),
    ],
)
def test_trouble_skips_only_dependants_and_sets_the_exit_status(project, first, second, code):
    project.add("a", "d", b="a", c="b")
    project.acts = {"a": first, "d": second}

    outcomes = project.run("--all", code=code)

    assert outcomes == {"a": first, "b": "skipped", "c": "skipped", "d": second}


def test_a_crash_costs_only_its_change(project):
    project.add("a", "b")
    project.acts["a"] = lambda run: 1 / 0

    assert project.run("--all", code=1) == {"a": "failed", "b": "verified"}


def test_jobs_run_side_by_side_and_no_more_than_asked(project):
    project.add(*"abcd")
    pair, seen = threading.Barrier(2, timeout=20), []

    def meet(run):
        pair.wait()
        seen.append(len(project.started))
        pair.wait()

    project.acts = dict.fromkeys("abcd", meet)
    project.run("--all", "--jobs", "2")

    assert seen == [2, 2, 4, 4]


def test_dependencies_outside_the_run(project):
    project.add("open", "built", a="old", b="built", c="open")
    project.git.write({"openspec/changes/archive/2026-01-01-old/tasks.md": "- [x] 1\n"})
    project.verified = {"built"}

    assert project.run("a", "b", "c", code=1)["c"] == "skipped"
    assert project.started == {"a": [], "b": ["BUILT"]}


def test_a_dependency_that_is_verified_here_counts_once_it_is_committed(project):
    project.add(b="a")
    host = project.host
    host.change("a", "- [x] 1.1 Write it\n")
    host.start()
    host.prompt("change: a")
    [coder] = host.dispatch("coder")
    host.write(coder, host.cwd / "login.py", "pass\n")
    host.hand_in(coder, {"status": "done"})
    host.collect(coder)
    host.review("approve")

    assert project.run("b", code=1) == {"b": "skipped"}
    project.git.commit()
    assert project.run("b") == {"b": "verified"}


def test_past_the_deadline_only_what_is_verified_goes_through(project):
    project.add("a", "c", b="a")
    project.verified = {"c"}

    outcomes = project.run("--all", "--until", "0s", code=4)

    assert outcomes == {"a": "waiting", "b": "skipped", "c": "verified"}


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_ends_the_work_and_the_results_are_printed(project, number, code):
    project.add("a", "b", "c")
    command = checks.Command(f"kill -{int(number)} {os.getpid()}; sleep 600", 600)
    project.acts["b"] = lambda run: checks.run_command(command, project.host.cwd)

    assert project.run("--all", code=code) == {"a": "verified", "b": "waiting", "c": "waiting"}
    assert "c" not in project.started


def test_a_group_is_claimed_from_its_first_change_to_its_last(project, other_run):
    project.add("a", "c", b="a")
    free = []

    def look(run):
        free.append([name for name in "abc" if other_run.claim(project.items(name))])
        other_run.release_claim(project.items(*"abc"))

    project.acts = dict.fromkeys("abc", look)
    project.run("--all")

    assert free == [["c"], ["c"], ["a", "b"]]


def test_a_group_that_another_run_holds_is_left_to_it(project, other_run):
    project.add("a", "c", b="a")
    project.verified = {"a"}
    other_run.claim(project.items("b"))

    assert project.run("--all") == {"a": "verified", "b": "skipped", "c": "verified"}
    assert "Another run" in project.result.stdout
    assert list(project.started) == ["c"]
    assert project.run("b", code=1) == {"b": "skipped"}


def test_a_held_group_is_tried_again_at_the_end(project, other_run):
    project.add("a", "b")
    other_run.claim(project.items("a"))
    project.acts["b"] = lambda run: other_run.close()

    project.run("--all")

    assert list(project.started) == ["b", "a"]


def test_a_lost_claim_is_renewed_while_its_change_runs(project, other_run, monkeypatch):
    project.add("a")
    monkeypatch.setattr(_claims, "_SECONDS_BETWEEN_RENEWALS", 0)

    def lose_it(run):
        with other_run.db.transaction(()):
            other_run.db.run("DELETE FROM opsx_slices")
        for _ in range(400):
            time.sleep(0.05)
            with other_run.db.transaction():
                if other_run.db.run("SELECT 1 FROM opsx_slices"):
                    return "verified"
        return "failed"

    project.acts["a"] = lose_it

    assert project.run("a") == {"a": "verified"}


def test_a_ledger_that_fails_gives_endings_and_no_work(project, monkeypatch):
    def fail(*_):
        raise LedgerError("ledger.locked", place="there", cause="busy")

    project.add("a")
    monkeypatch.setattr(Workspace, "claim", fail)

    assert project.run("a", code=1) == {"a": "failed"}
    assert not project.started


def test_plain_lines_and_then_a_table(project):
    project.add("a", b="a")
    project.acts["a"] = lambda run: run.listener.step("a", "coding \x1b[2J") or "stopped"

    lines = [" ".join(line.split()) for line in project.opsx("run", "--all").stdout.splitlines()]

    assert lines[0].endswith(r" a: coding \x1b[2J")
    assert lines[-6:-1] == [
        "Change Outcome Billed Next",
        "a stopped $1.00 go a",
        "b skipped $0.00 opsx run a b",
        "",
        "a: Why.",
    ]


def test_notify_gets_each_wait_and_ending(project):
    project.add("a")
    project.configure("run: {notify: cat >> events}")
    project.acts["a"] = lambda run: run.listener.waiting("a", 1_800_000_000)

    project.run("a")

    wait, ending = map(json.loads, (project.host.cwd / "events").read_text().splitlines())
    assert (wait["event"], wait["until"]) == ("waiting", "2027-01-15T08:00:00+00:00")
    assert ending == {"event": "ended", **json.loads(project.result.stdout)["changes"][0]}


@pytest.mark.parametrize("command", ["no-such-program", "sleep 600"])
def test_notify_never_fails_the_run(project, monkeypatch, command):
    project.add("a")
    project.configure(f"run: {{notify: {command}}}")
    monkeypatch.setattr(_notify, "_PATIENCE_SECONDS", 0.3)

    assert project.run("a") == {"a": "verified"}
    assert "run.notify" in project.result.stderr


def test_a_request_can_be_gone_on_with_by_name(project, other_run):
    def record(run):
        cwd = project.host.cwd
        workspace = Workspace(other_run, project_id(cwd), cwd, None, Voice(), time.time)
        workflow.record_request(workspace, "new", run.request or "again")

    assert "no change new" in project.refusal("new")
    project.acts["new"] = record

    assert project.run("new", "--request", "Do it") == {"new": "verified"}
    assert project.run("new") == {"new": "verified"}


def test_a_dry_run_shows_order_models_and_caps_and_writes_nothing(project, tmp_path):
    project.add("b", a="b")
    project.configure("budget: {usd: 3, tokens: off}\nbudgte: 1")
    before = set(tmp_path.rglob("*"))

    shown = project.opsx("run", "--all", "--dry-run")
    data = project.host.data("run", "--all", "--dry-run")

    assert shown.stdout.startswith("1. b: cap $3.00\n2. a: after b, cap $3.00\n")
    assert "code-reviewer: plan/claude-fable-5-1" in shown.stdout
    assert "budgte" in shown.stderr
    assert [(it["depends_on"], it["cap_usd"]) for it in data["changes"]] == [([], 3), (["b"], 3)]
    assert (set(tmp_path.rglob("*")), project.started) == (before, {})


def test_only_a_large_dry_run_leaves_out_validation(project):
    project.add(*(f"c{number}" for number in range(21)))
    project.program("openspec", "echo broken")

    assert "leaves out" in project.opsx("run", "--all", "--dry-run").stderr
    assert "broken" in project.refusal("c1", "--dry-run")
    assert "broken" in project.refusal("--all")


def test_with_no_changes_there_is_nothing_to_do(project):
    assert project.run("--all") == {}


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["a", "--all"],
        ["a", "--request", "x"],
        ["--request", "x"],
        ["--all", "--request", "x"],
        ["b", "c", "--request", "x"],
        ["Add_Login", "--request", "x"],
        ["b", "--request", " "],
        ["a", "--jobs", "0"],
        ["a", "--until", "soon"],
    ],
)
def test_bad_usage(project, words):
    project.add("a")

    assert "--" in project.refusal(*words, code=2)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a/tasks.md": "Nothing\n"}, "no tasks"),
        ({"b/proposal.md": "x", "b/tasks.md/x": ""}, "tasks.md"),
        ({"b c/tasks.md": "- [ ] 1\n"}, "Rename"),
        ({"a/.openspec.yaml": "depends_on: [gone]"}, "depends on gone"),
        ({"a/.openspec.yaml": "depends_on: [a"}, ".openspec.yaml"),
        ({"a/.openspec.yaml": "depends_on: z"}, "a → z → a"),
        ({"b/proposal.md": "x", "c/proposal.md": "x"}, "Also invalid: c"),
    ],
)
def test_an_invalid_change_refuses_the_whole_command(project, files, words):
    project.add("a", z="a")
    project.git.write({f"openspec/changes/{path}": text for path, text in files.items()})

    assert words in project.refusal("--all")


def test_only_openspecs_errors_in_the_chosen_changes_count(project):
    project.add("a", "b", "c")
    items = [
        {"id": name, "issues": [{"level": level, "message": "No deltas"}]}
        for name, level in (("a", "WARNING"), ("c", "ERROR"))
    ]
    project.program("openspec", f"echo '{json.dumps({'items': items})}'; exit 1")

    assert "`openspec validate c` says: No deltas" in project.refusal("--all")
    assert project.run("a", "b") == {"a": "verified", "b": "verified"}


def test_each_missing_thing_is_named_with_the_way_on(project, monkeypatch):
    project.add("a")
    cwd = project.host.cwd

    (project.bin / "openspec").unlink()
    assert "npm" in project.refusal("a")
    project.linked = False
    assert "opsx install" in project.refusal("a")
    (project.bin / "omp").unlink()
    assert "PATH" in project.refusal("a")
    project.host.opsx_yml("")
    assert "opsx init" in project.refusal("a")
    assert "PATH" in project.refusal("a", "--allow-unchecked")
    project.host.opsx_yml("checks: [")
    assert "opsx config check" in project.refusal("a", "--allow-unchecked")
    project.git.git("config", "user.name", "")
    assert "git config user.name" in project.refusal("a")
    project.git.git("update-ref", "-d", "HEAD")
    assert "no commit" in project.refusal("a")
    shutil.rmtree(cwd / ".git")
    assert "git init" in project.refusal("a")
    shutil.rmtree(cwd / "openspec" / "changes")
    (cwd / "openspec" / "config.yaml").write_text("store: team\n")
    assert "store" in project.refusal("a")
    shutil.rmtree(cwd / "openspec")
    assert "opsx init" in project.refusal("a")
    monkeypatch.setenv("OMPCODE", "1")
    assert "your own terminal" in project.refusal("a")
