"""Doctor's fixes against the real OpenSpec CLI, and the agents' copies in real omp."""

import json
import re

from harness import say, task


def skills_check(world):
    checks = json.loads(world.opsx("doctor", "--json").stdout)["checks"]
    return next(check for check in checks if check["name"] == "skills")


def test_the_fix_for_delivery_commands_brings_the_skills(omp_once):
    omp_once.openspec("config", "set", "delivery", "commands").check()
    omp_once.openspec("init", "--tools", "oh-my-pi").check()
    before = skills_check(omp_once)

    for command in re.findall(r"`openspec ([^`]+)`", before["fix"]):
        omp_once.openspec(*command.split()).check()

    assert (before["status"], skills_check(omp_once)["status"]) == ("fail", "ok")


def test_omp_loads_marked_copies_and_no_model_sees_the_marker(omp):
    omp.opsx("agents", "install").check()
    copy = omp.project / ".omp" / "agents" / "coder.md"
    copy.write_text(copy.read_text("utf-8") + "\nSign as Otter.\n", "utf-8")
    omp.server.on(kind="main").reply(task("say hello", agent="coder"), say("waiting"))

    with omp.rpc() as rpc:
        rpc.prompt("delegate this")

    child = omp.server.subagents[0]
    assert "Sign as Otter." in child.system
    assert "Managed by omp-opsx-addon" not in child.system
