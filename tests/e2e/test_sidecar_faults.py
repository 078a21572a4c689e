"""Whatever happens to the sidecar, omp works and says so once."""

import json
import os
import signal

from harness import call


def use_interpreter(world, path):
    settings = world.agent_dir / "opsx" / "plugin" / "bridge" / "install.json"
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "python": str(path)}))


def sidecars(world):
    return [pid for pid, command in world.processes().items() if "opsx_host.wire" in command]


def test_a_missing_sidecar_is_one_warning_and_tools_run(planned):
    use_interpreter(planned, planned.root / "gone" / "python")
    planned.server.on().reply(call("write", path="made.txt", content="made"))

    result = planned.prompt("go").check()

    assert result.stderr.count("the sidecar is down") == 1
    assert "opsx install" in result.stderr
    assert (planned.project / "made.txt").read_text() == "made"
    assert planned.server.main[0].selector == "metered/gpt-5.6-sol"


def test_a_killed_sidecar_is_one_warning_and_its_successor_knows_the_session(planned):
    with planned.rpc() as rpc:
        rpc.prompt("/pick-model fable")
        [pid] = sidecars(planned)
        os.kill(pid, signal.SIGKILL)
        rpc.prompt("go")
        rpc.prompt("/pick-model choices")

    [warning] = rpc.warnings
    assert "the sidecar is down" in warning
    assert "selectors=fable" in rpc.notices[-1]
    assert planned.server.main[0].selector == "plan/claude-fable-5-1"


def test_a_plugin_that_is_loaded_twice_has_one_sidecar(planned):
    planned.configure(extensions=[str(planned.agent_dir / "opsx" / "plugin")])

    with planned.rpc() as rpc:
        rpc.prompt("go")
        assert len(sidecars(planned)) == 1

    assert rpc.stderr.count("planner →") == 1
