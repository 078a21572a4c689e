"""From a proposal to an archived change, with real omp, git, pytest and OpenSpec."""

import json
import os
import sys
import time

import pytest

from harness import call, calls, say
from harness.changes import (
    FILES,
    FOLDER,
    NAME,
    add_change,
    approve,
    commit,
    done,
    on,
    requests_of,
    revise,
    send,
)

TICKED = FILES["tasks.md"].replace("[ ]", "[x]")
TEST = "from login import login\n\n\ndef test_login():\n    assert login('right')\n"


def write(path, content):
    return call("write", path=path, content=content)


def status(world):
    return world.opsx("status", "--json").check().json()["changes"][0]


def with_check(world, check):
    add_change(world).opsx_yml(f"checks: [{json.dumps(check)}]\n", project=True)
    world.write(f"{FOLDER}/tasks.md", TICKED)
    return commit(world)


def is_running(pid_file):
    try:
        os.kill(int(pid_file.read_text()), 0)
    except ProcessLookupError:
        return False
    return True


def test_a_change_is_rejected_by_its_tests_verified_made_stale_and_archived(planned):
    world = planned
    world.write("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.']\n")
    world.write("tests/test_nothing.py", "def test_nothing():\n    assert 1 + 1 == 2\n")
    (world.bin / "pytest").write_text(f'#!/bin/sh\nexec {sys.executable} -m pytest "$@"\n')
    (world.bin / "pytest").chmod(0o755)
    world.opsx("init", "--yes").check()
    commit(world)
    documents = [write(f"{FOLDER}/{name}", text) for name, text in FILES.items()]
    on(world, "planner").reply(call("bash", command=f"openspec new change {NAME}"))
    on(world, "planner").reply(calls(*documents), done())
    broken = [write("login.py", "def login(word):\n    return False\n"), write("test_it.py", TEST)]
    on(world, "coder").reply(calls(*broken, write(f"{FOLDER}/tasks.md", TICKED)), done())
    on(world, "coder").reply(write("login.py", "def login(word):\n    return True\n"), done())
    for reviewer in ("proposal-reviewer", "code-reviewer"):
        on(world, reviewer).reply(approve(), loop=True)
    archive = call("bash", command=f"openspec archive {NAME} --yes")
    agents = ("planner", "proposal-reviewer", "coder", "code-reviewer")
    index = (world.project / ".git" / "index").read_bytes()

    with world.rpc() as rpc:
        on(world, "main").reply(*map(send, agents), say("Rejected."))
        rpc.prompt("Add a login.")
        assert requests_of(world, "code-reviewer") == []
        assert status(world)["checks"] == "failed"

        on(world, "main").reply(send("coder"), send("code-reviewer"), say("Verified."))
        rpc.prompt("Go on.")
        assert (status(world)["verified"], status(world)["checks"]) == (True, "passed")

        world.write("login.py", "def login(word):\n    return word == 'right'\n")
        assert status(world)["loops"]["code"]["phase"] == "stale"
        on(world, "main").reply(archive, send("code-reviewer"), say("Verified again."))
        rpc.prompt("Archive it.")
        assert f"opsx accept {NAME}" in world.server.main[-2].text
        rpc.prompt(f"/opsx check {NAME}")
        assert f"{NAME} is verified." in rpc.notices[-1]

        assert (world.project / ".git" / "index").read_bytes() == index
        commit(world).run("git", "clone", ".", "../clone").check()
        on(world, "main").reply(archive, say("Archived."))
        rpc.prompt("Now archive it.")

    weak, _, strong, _ = requests_of(world, "coder")
    assert (weak.model, strong.model) == ("gemini-3.8-flash", "claude-fable-5-1")
    assert "test_login" in strong.text.partition("checks rejected")[2]
    first, second = requests_of(world, "code-reviewer")
    assert all(line in first.text for line in ("+    return True", "+def test_login():"))
    assert "+    return word == 'right'" in second.text
    assert "+def test_login():" not in second.text
    assert first.system == second.system
    assert not (world.project / FOLDER).exists()
    assert "**Verified**" in world.opsx("summary", NAME).check().stdout

    world.project, world.env["HOME"] = world.root / "clone", str(world.root / "nobody")
    world.env.pop("PI_CODING_AGENT_DIR", None)
    (world.bin / "omp").unlink()
    world.opsx("check", NAME).check()
    world.write("login.py", "def login(word):\n    return word != 'wrong'\n")
    assert world.opsx("check", NAME).returncode == 1


def test_a_check_of_two_minutes_trips_no_timeout(planned_once):
    world = with_check(planned_once, "sleep 120")
    on(world, "main").reply(send("code-reviewer"))
    on(world, "code-reviewer").reply(approve())

    result = world.prompt(f"review {NAME}", timeout=240).check()

    assert "checking with sleep 120" in result.stderr
    assert status(world)["verified"]


@pytest.mark.parametrize("typed", [f"review {NAME}", f"/opsx check {NAME}"])
def test_the_user_sees_the_check_and_esc_ends_it_with_its_children(planned, typed):
    world = with_check(planned, "sleep 300 & echo $! > ../pid; wait")
    on(world, "main").reply(send("code-reviewer"))
    pid = world.root / "pid"

    with world.tui(columns=120) as tui:
        tui.type(typed)
        tui.wait_for("checking with sleep 300")
        deadline = time.monotonic() + 30
        while not (pid.exists() and pid.read_text()) and time.monotonic() < deadline:
            time.sleep(0.05)
        tui.press("Escape")
        while is_running(pid) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not is_running(pid)

    assert world.server.subagents == []
    assert status(world)["loops"]["code"]["phase"] == "idle"


def test_checks_get_the_users_variables_and_their_output_is_masked(planned):
    planned.env["SHOP_API_TOKEN"] = "otter-9f8e7d6c5b4a"
    world = with_check(planned, 'echo "got <$SHOP_API_TOKEN>"; test -z "$SHOP_API_TOKEN"')
    on(world, "main").reply(send("code-reviewer"))

    world.prompt(f"review {NAME}").check()

    assert "got <[secret]>" in world.server.main[-1].text
    assert "otter-9f8e" not in world.opsx("ledger", "export").check().stdout


def test_a_file_that_the_main_session_writes_after_the_approval_makes_it_stale(planned):
    world = with_check(planned, "true")
    on(world, "code-reviewer").reply(approve())
    on(world, "main").reply(send("code-reviewer"), call("bash", command="echo 1 > extra.py"))

    world.prompt(f"review {NAME}").check()

    assert status(world)["loops"]["code"]["phase"] == "stale"


def test_after_compact_the_round_and_the_findings_are_restated(planned):
    world = with_check(planned, "true")
    world.configure(compaction={"keepRecentTokens": 1})
    on(world, "code-reviewer").reply(revise())
    on(world, "main").reply(send("code-reviewer"), say("Rejected."))

    with world.rpc() as rpc:
        rpc.prompt(f"review {NAME}")
        rpc.prompt("one more turn")
        rpc.command({"type": "compact"})
        rpc.prompt("go on")

    restated = world.server.main[-1].text.rpartition("go on")[2]
    assert all(part in restated for part in ("round 2 of 3", "The salt is constant."))
