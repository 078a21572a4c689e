"""A small Python project with several changes, and the agents that build them."""

import json
import re
import subprocess
import sys
import time
from typing import Any

from harness.changes import FILES, add_change, agent_of, approve, commit, done
from harness.requests import Request
from harness.steps import Step, call, calls
from harness.world import World

PYTEST = f"{sys.executable} -m pytest -q"


def add_project(world: World, *names: str, checks: str = PYTEST, settings: str = "") -> World:
    """Commit a project with one passing test, and a change of one task for each name."""
    add_change(world)
    world.run("rm", "-r", "openspec/changes/add-login").check()
    world.write("test_start.py", "def test_start():\n    assert 1 + 1 == 2\n")
    world.opsx_yml(f"checks: [{json.dumps(checks)}]\n{settings}", project=True)
    for name in names:
        for path, text in documents(name).items():
            world.write(path, text)
    return commit(world)


def documents(name: str) -> dict[str, str]:
    """The files of a change that shares no requirement with any other."""
    folder = f"openspec/changes/{name}"
    return {
        f"{folder}/proposal.md": FILES["proposal.md"],
        f"{folder}/specs/{name}/spec.md": FILES["specs/login/spec.md"],
        f"{folder}/tasks.md": f"## 1. Build\n\n- [ ] 1.1 Write {name}\n",
    }


def change_of(request: Request) -> str:
    """The change that a subagent's request is about."""
    return re.findall(r"Active change: ([\w-]+)", request.text)[-1]


def is_first_turn(request: Request) -> bool:
    """Whether a subagent has yet to answer."""
    return "Successfully wrote" not in request.text


def build(name: str, body: str = "assert True") -> Step:
    """Write a change's test, and tick its task."""
    tasks = f"openspec/changes/{name}/tasks.md"
    return calls(
        call("write", path=f"test_{name}.py", content=f"def test_it():\n    {body}\n"),
        call("write", path=tasks, content=documents(name)[tasks].replace("[ ]", "[x]")),
    )


def answer_well(request: Request) -> Step:
    """What good agents do, however often they are asked."""
    if agent_of(request) != "coder":
        return approve()
    return build(change_of(request)) if is_first_turn(request) else done()


def works(world: World) -> World:
    """Let good agents answer whatever no earlier rule does."""
    world.server.on(kind="subagent").reply(answer_well, loop=True)
    return world


def git(world: World, *words: str) -> str:
    """What a git command prints."""
    return world.run("git", *words).check().stdout.strip()


def run(world: World, *words: str, code: int = 0, timeout: float = 180) -> dict[str, Any]:
    """Run `opsx run`, and return its changes by name."""
    result = world.run("opsx", "run", *words, "--json", timeout=timeout)
    assert result.returncode == code, (result.stdout, result.stderr)
    return {change["name"]: change for change in json.loads(result.stdout)["changes"]}


def outcomes(changes: dict[str, Any]) -> dict[str, str]:
    """Each change's outcome."""
    return {name: change["outcome"] for name, change in changes.items()}


def start(world: World, *words: str) -> subprocess.Popen[str]:
    """Start `opsx run --json`, whose stderr has a line for each step."""
    return subprocess.Popen(
        ["opsx", "run", *words, "--json"],
        cwd=world.project,
        env=world.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    )


def left_over(world: World, seconds: float = 20) -> dict[int, str]:
    """The processes that are still there when they have had time to end."""
    deadline = time.monotonic() + seconds
    while world.processes() and time.monotonic() < deadline:
        time.sleep(0.05)
    return world.processes()
