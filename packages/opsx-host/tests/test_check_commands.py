"""The user's check commands, with real processes."""

import json
import os
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from opsx_host.checks import Command, Job, Stopped, run_command, run_job, stop_all
from opsx_host.errors import UserError

from .real_git import Checkout

CHILD = "(trap '' TERM; exec sleep 60) & echo $! > pid.new; mv pid.new pid"
RUNNER = [sys.executable, "-I", "-m", "opsx_host.checks"]


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def child_ends(folder):
    command = ["ps", "-o", "stat=", "-p", (folder / "pid").read_text().strip()]
    return eventually(lambda: subprocess.run(command, capture_output=True).stdout[:1] in b"Z")


def job_line(root, command):
    job = {"root": str(root), "commands": [{"run": command, "timeout": 60}]}
    return json.dumps(job).encode() + b"\n"


def test_a_pass_has_no_output_and_a_failure_has_both_streams(tmp_path):
    passed = run_command(Command("echo fine; wait", 20), tmp_path)
    failed = run_command(Command(r"printf '\033[31mout\033[0m\377\0\r\n'; ech0", 20), tmp_path)

    assert (passed.status, passed.output) == ("passed", "")
    assert failed.status == "failed"
    assert failed.output.startswith("out\ufffd") and "not found" in failed.output
    assert "\r" not in failed.output


def test_a_command_has_no_input_and_not_opsxs_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    command = Command('cat; echo "$OMPCODE:$VIRTUAL_ENV"; false', 20)
    assert run_command(command, tmp_path).output == "1:"
    monkeypatch.setenv("VIRTUAL_ENV", "/users/own")
    assert run_command(command, tmp_path).output == "1:/users/own"


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(UserError, match="could not be started"):
        run_command(Command("true", 20), tmp_path / "gone")


def test_a_hang_is_ended_with_its_children(tmp_path):
    result = run_command(Command(f"{CHILD}; echo waiting; wait", 1), tmp_path)
    assert (result.status, result.output) == ("timed_out", "waiting")
    assert child_ends(tmp_path)


def test_a_child_left_behind_is_ended(tmp_path):
    assert run_command(Command(CHILD, 20), tmp_path).status == "passed"
    assert child_ends(tmp_path)


@pytest.mark.parametrize("endless", ["yes", "yes | tr -d '\\n'"])
def test_endless_output_takes_little_memory(tmp_path, endless):
    tracemalloc.start()
    result = run_command(Command(endless, 0.5), tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.status == "timed_out"
    assert 0 < len(result.output) <= 4100
    assert peak < 50_000_000


def test_long_output_keeps_the_failure_and_the_end(tmp_path):
    command = "seq 5000; echo 'E   assert 1 == 2'; seq 200000; echo '1 failed'; false"
    output = run_command(Command(command, 20), tmp_path).output
    assert "5000\nE   assert 1 == 2\n1\n" in output
    assert output.endswith("200000\n1 failed")
    assert 3000 < len(output) <= 4100


def test_secrets_are_masked(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "plain-looking-4711")
    command = rf"echo $SHOP_API_KEY; printf '\033[1mghp_{'a1' * 18}'; false"
    assert run_command(Command(command, 20), tmp_path).output == "[secret]\n[secret]"


def test_stop_all_ends_the_jobs_of_every_thread(tmp_path):
    folders = [tmp_path / "a", tmp_path / "b"]
    commands = (Command(f"{CHILD}; wait", 60), Command("touch second", 60))
    with ThreadPoolExecutor() as pool:
        jobs = []
        for folder in folders:
            folder.mkdir()
            jobs.append(pool.submit(run_job, Job(folder, commands), print))
            assert eventually((folder / "pid").exists)
        stop_all()
    for job, folder in zip(jobs, folders, strict=True):
        assert isinstance(job.exception(), Stopped)
        assert child_ends(folder) and not (folder / "second").exists()
    assert run_command(Command("true", 20), tmp_path).status == "passed"


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT, "closed input"])
def test_commands_end_with_the_process_that_runs_them(tmp_path, ending):
    with subprocess.Popen(RUNNER, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        os.write(runner.stdin.fileno(), job_line(tmp_path, f"{CHILD}; wait"))
        assert eventually((tmp_path / "pid").exists)
        if ending == "closed input":
            runner.stdin.close()
        else:
            runner.send_signal(ending)
        assert runner.wait(20) != 0
        assert [list(json.loads(line)) for line in runner.stdout] == [["running"]]
    assert child_ends(tmp_path)


def test_the_program_prints_progress_and_the_outcome(tmp_path):
    work = Checkout(tmp_path, {"a": "1"})
    with subprocess.Popen(RUNNER, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        os.write(runner.stdin.fileno(), job_line(tmp_path, "touch 报告"))
        running, last = map(json.loads, runner.stdout)
    assert runner.returncode == 0
    assert running == {"running": "touch 报告"}
    (result,) = last["outcome"].pop("results")
    assert result["status"] == "passed"
    assert last == {"outcome": {"tree": work.head, "produced": ["报告"]}}


@pytest.mark.parametrize("line", [b"", b"nonsense\n", b"[]\n", b'{"root": "."}\n'])
def test_the_program_refuses_a_bad_job(line):
    done = subprocess.run(RUNNER, input=line, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    assert list(json.loads(done.stdout)) == ["error"]


def test_outside_git_every_command_runs_and_there_is_no_tree(tmp_path):
    outcome = run_job(Job(tmp_path, (Command("false", 20), Command("touch x", 20))), print)
    assert [result.status for result in outcome.results] == ["failed", "passed"]
    assert (outcome.tree, outcome.produced) == (None, ())


@pytest.mark.parametrize(
    ("command", "skip", "runs", "produced", "code"),
    [
        ("echo x > report", (), 1, ("app/report",), "messy\n"),
        ("echo x > report", ("app/report",), 1, (), "messy\n"),
        ("echo tidy > code; echo x >> report", (), 2, ("app/report",), "tidy\n"),
        ("echo x >> log", (), 2, ("app/log",), "messy\n"),
    ],
)
def test_what_the_checks_write(tmp_path, command, skip, runs, produced, code):
    work = Checkout(tmp_path, {"app/code": "messy\n", "app/log": ""})
    started = []
    outcome = run_job(Job(tmp_path / "app", (Command(command, 20),), skip), started.append)

    assert started == [command] * runs
    assert outcome.produced == produced
    assert outcome.tree == work.repository.snapshot(skip + produced)
    assert work.repository.text(outcome.tree, "app/code") == code
