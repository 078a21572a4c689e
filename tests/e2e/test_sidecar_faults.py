"""Whatever happens to the sidecar or its files, omp works, says so once, and loses nothing."""

import json
import os
import signal
import sqlite3
import sys
import time
from contextlib import closing

import pytest

from harness import call, fail, say, task
from harness.changes import (
    FOLDER,
    METERED,
    NAME,
    ONE_CENT,
    THIRTY_CENTS,
    add_change,
    done,
    items,
    on,
    requests_of,
    revise,
    send,
    spend,
)
from harness.sidecar import use_interpreter, use_wrapper


def writes(*names):
    return [call("write", path=name, content=name) for name in names]


def assert_nothing_lost(world, *names):
    assert all((world.project / name).read_text() == name for name in names)
    answered = [request for request in world.server.requests if request.status == 200]
    assert spend(world)["total"]["calls"] == len(answered)
    assert world.processes() == {}


def sidecars(world):
    return [pid for pid, command in world.processes().items() if "opsx_host.wire" in command]


def test_a_missing_sidecar_is_one_warning_and_tools_run(planned):
    use_interpreter(planned, planned.root / "gone" / "python")
    planned.server.on().reply(call("write", path="made.txt", content="made"))

    result = planned.prompt("go").check()

    assert result.stderr.count("the sidecar is down") == 1
    assert "nothing is capped" in result.stderr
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


def test_a_command_without_a_session_exits_and_leaves_no_sidecar(planned):
    use_wrapper(planned, "touch started; exec $SIDECAR")

    assert planned.run("omp", "models", "--json").json()["models"]

    assert (planned.root / "started").exists()
    assert planned.processes() == {}


def test_messages_larger_than_a_pipe_cross_whole(planned_once):
    word = "水獭" * 60_000

    with planned_once.rpc() as rpc:
        rpc.prompt(f"/pick-model {word}")

    [refusal] = rpc.notices
    assert word in refusal


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "hung"])
def test_a_sidecar_that_fails_in_mid_turn_loses_no_tool_call_and_no_cost(planned, how):
    def strike(request):
        [pid] = sidecars(planned)
        os.kill(pid, how)
        return writes("two")[0]

    on(planned, "main").reply(*writes("one"), task("Go.", agent="coder"), say("ok"))
    on(planned, "coder").reply(strike, done())

    result = planned.prompt("go").check()

    assert result.stderr.count("the sidecar is down") == 1
    assert len({request.selector for request in planned.server.subagents}) == 1
    assert planned.server.subagents[1].sections.extends(planned.server.subagents[0].sections)
    assert_nothing_lost(planned, "one", "two")


def test_garbage_on_the_sidecars_output_is_one_warning(planned_once):
    use_wrapper(
        planned_once,
        """
        [ -e once ] && exec $SIDECAR
        touch once
        exec 3<&0
        (until [ -e now ]; do sleep 0.05; done; echo 'not { json'; rm now) &
        exec $SIDECAR <&3
        """,
    )

    def garble(request):
        (flag := planned_once.root / "now").touch()
        while flag.exists():
            time.sleep(0.05)
        return writes("one")[0]

    planned_once.server.on().reply(garble, *writes("two"))

    result = planned_once.prompt("go").check()

    assert result.stderr.count("it wrote something that is no reply") == 1
    assert_nothing_lost(planned_once, "one", "two")


def test_a_protocol_mismatch_is_one_warning_and_its_costs_arrive_after_the_fix(planned_once):
    world = add_change(planned_once)
    world.configure(**{"async": {"enabled": False}})
    use_wrapper(world, """echo '{"id":0,"protocol":99}'; exec cat >/dev/null""")
    on(world, "main").reply(*writes("one"), task(f"change: {NAME}", agent="scout"), say("ok"))

    result = world.prompt("go").check()
    use_interpreter(world, sys.executable)
    world.prompt("again").check()

    assert result.stderr.count("the sidecar is down (it speaks protocol 99") == 1
    assert_nothing_lost(world, "one")
    assert spend(world, "--change", NAME)["total"]["calls"] == len(world.server.subagents)
    assert not any((world.agent_dir / "opsx" / "unsent").iterdir())


def test_a_shut_gate_stays_shut_while_the_sidecar_is_down(planned):
    world = add_change(planned)
    world.set_models(METERED)
    world.opsx_yml("budget: {usd: 0.25}\n", project=True)
    use_wrapper(world, "[ -e once ] && exit 1; touch once; exec $SIDECAR")
    world.server.on().reply(call("read", path="openspec", usage=THIRTY_CENTS), loop=True)

    with world.rpc() as rpc:
        rpc.prompt(f"work on {NAME}")
        os.kill(*sidecars(world), signal.SIGKILL)
        rpc.prompt("more")
        rpc.prompt("and more")
    world.prompt("after a restart", "--continue")

    assert len(world.server.turns) == len(items(world)) == 1
    assert sum("the sidecar is down" in warning for warning in rpc.warnings) == 1


def test_without_an_interpreter_a_new_omp_dispatches_none_of_the_four_agents(planned):
    world = add_change(planned)
    world.set_models(METERED)
    world.configure(modelRoles={"default": "metered/glm-5.2"})
    world.opsx("budget", "set", "--usd", "0").check()
    use_interpreter(world, world.root / "gone" / "python")
    on(world, "main").reply(send("coder"))

    result = world.prompt("go").check()

    assert world.server.subagents == []
    assert "opsx is not running" in world.server.main[-1].last
    assert "nothing is capped" in result.stderr
    assert "paused" not in result.stderr


def test_when_the_sidecar_stays_down_each_thread_spends_its_last_allowance_and_halts(planned):
    world = add_change(planned)
    world.set_models(METERED)
    world.opsx_yml("budget: {usd: 4, review_reserve: 0}\n", project=True)
    use_wrapper(world, "[ -e once ] && exit 1; touch once; exec $SIDECAR")
    step = call("read", path="openspec", usage=THIRTY_CENTS)

    def strike(request):
        os.kill(*sidecars(world), signal.SIGKILL)
        return step

    # The card names no change, and by the time its costs are delivered the change is archived.
    on(world, "main").reply(task("Go.", agent="coder", usage=ONE_CENT), step, loop=True)
    on(world, "coder").reply(strike, step, loop=True)

    result = world.prompt(f"work on {NAME}")
    changes = world.project / "openspec" / "changes"
    (changes / "archive").mkdir()
    (changes / NAME).rename(changes / "archive" / f"2026-01-01-{NAME}")
    add_change(world)
    use_interpreter(world, sys.executable)
    with world.rpc():
        pass

    assert len(requests_of(world, "coder")) == 4
    assert len(world.server.main) == 1 + 10
    assert "no allowance is left" in result.stderr
    assert_nothing_lost(world)
    archived = spend(world, "--change", f"{NAME}#1")["total"]
    assert archived["billed_usd"] == pytest.approx(14 * 0.3 + 0.01, abs=0.005)
    assert world.opsx("budget", "--json").json()["budgets"][0]["billed_usd"] == 0


def test_costs_that_the_release_left_waiting_are_delivered_and_a_bad_one_costs_no_other(planned):
    world = add_change(planned)
    paths = {"cwd": str(world.project), "agent_dir": str(world.agent_dir), "agent_db": "agent.db"}
    use = {"at": time.time(), "provider": "metered", "model": "m", "input": 10, "source": "turn"}
    uses = [
        {**use, "id": "null", "usd": 1, "cache_read": None},
        {**use, "id": "garbled", "usd": 4, "source": ["?"]},
        {**use, "id": "good", "usd": 2, "cache_read": 0, "account": "unknown"},
    ]
    letters = [
        ["main", {"type": "open", **paths, "parent": None, "agent": None, "card": ""}],
        ["sub", {"type": "open", **paths, "parent": "main", "card": f"change: {NAME}"}],
        ["sub", {"type": "used", "uses": uses}],
    ]
    (world.agent_dir / "opsx" / "unsent").mkdir()
    (world.agent_dir / "opsx" / "unsent" / "gone-sub.json").write_text(json.dumps(letters))

    with world.rpc():
        pass

    assert spend(world, "--change", NAME)["total"]["billed_usd"] == 7
    assert not any((world.agent_dir / "opsx" / "unsent").iterdir())


def test_a_locked_ledger_is_one_warning_and_the_cap_still_binds(planned_once):
    world = add_change(planned_once)
    world.set_models(METERED)
    world.opsx("budget", "set", "--usd", "1").check()
    world.server.on().reply(call("write", path="one", content="one", usage=THIRTY_CENTS), loop=True)

    with closing(sqlite3.connect(world.agent_dir / "opsx" / "ledger.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        result = world.prompt(f"work on {NAME}")

    assert result.stderr.count("spend is kept on this machine") == 1
    assert len(world.server.turns) == 4
    assert_nothing_lost(world, "one")


def test_a_read_only_ledger_is_one_warning(planned_once):
    world = add_change(planned_once)
    world.opsx("budget", "set", "--usd", "1").check()
    ledger = world.agent_dir / "opsx" / "ledger.db"
    ledger.chmod(0o444)
    # In a user namespace with no ids mapped, even root obeys a file's mode.
    use_wrapper(world, "exec unshare --user $SIDECAR")
    world.server.on().reply(*writes("one", "two"))

    result = world.prompt("go").check()
    for path in ledger.parent.glob("ledger.db*"):
        path.chmod(0o644)

    assert result.stderr.count("cannot be written") == 1
    assert_nothing_lost(world, "one", "two")


def test_a_usage_endpoint_that_hangs_is_one_warning(planned_once):
    planned_once.set_usage("plan", hang=True)
    on(planned_once, "main").reply(*writes("one"), task("Go.", agent="coder"), say("ok"))

    result = planned_once.prompt("go").check()

    assert result.stderr.count("quota") == 1
    assert planned_once.server.main[0].selector == "plan/glm-5.2"
    assert_nothing_lost(planned_once, "one")


def test_a_damaged_agent_db_is_one_warning(planned_once):
    world = planned_once
    world.opsx_yml("speed_aware: {enabled: true}\n", project=True)
    world.prompt("make the database").check()
    with closing(sqlite3.connect(world.agent_dir / "agent.db")) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'model_perf'")
        [(size,)] = database.execute("PRAGMA page_size")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with (world.agent_dir / "agent.db").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    world.server.on().reply(*writes("one"))

    result = world.prompt("go").check()

    assert result.stderr.count("agent.db") == 1
    assert world.server.main[-1].selector == "plan/glm-5.2"
    assert_nothing_lost(world, "one")


def test_the_sidecar_learns_that_twins_share_a_key_but_not_the_key(planned_once):
    world = planned_once
    # Real ids would wake omp's own usage endpoints, so the bridge is given invented twins.
    use_wrapper(world, "tee -a heard | $SIDECAR")
    settings = world.agent_dir / "opsx" / "plugin" / "bridge" / "install.json"
    invented = settings.read_text().replace('"zhipu-coding-plan"', '"home"')
    settings.write_text(invented.replace('"zai"', '"abroad"'))
    keys = {"home": "one-key-for-both", "abroad": "one-key-for-both"}
    world.set_models({"home": ["glm-5.2"], "abroad": ["glm-5.2"]}, keys=keys)

    world.prompt("go").check()

    heard = (world.root / "heard").read_text()
    assert '"same_keys":[["home","abroad"]]' in heard
    assert "one-key-for-both" not in heard


def test_no_secret_is_stored_and_none_of_omps_own_reaches_the_sidecar(planned):
    world = add_change(planned)
    key, pasted = "zq81-Wv0e3-Hh77-provider", "sk-ant-api03-Zx81aaaaaaaaaaaaaaaa"
    unused = "never-used-for-a-call"
    world.env["SHOP_TOKEN"] = "otter-0123456789"
    world.set_models(keys={"plan": key, "metered": unused})
    use_wrapper(world, "env > heard; tee -a heard | $SIDECAR")
    quoted = f"It has {key}, {unused}, {pasted} and SMTP_PASSWORD=hunter2hunter2."
    on(world, "main").reply(
        send("coder", f"Use {pasted}."), send("code-reviewer"), fail(400, f"Bad key: {key}.")
    )
    on(world, "coder").reply(
        call("bash", command="echo $SHOP_TOKEN"),
        call("opsx_note", zone="facts", text=f"Note pk_users_2024_partition_idx. {quoted}"),
        done(quoted),
    )
    on(world, "code-reviewer").reply(revise(quoted))

    world.prompt(f"my key is {pasted}")

    heard = (world.root / "heard").read_text()
    scratchpad = (world.project / FOLDER / "scratchpad.md").read_text()
    stored = scratchpad + world.opsx("ledger", "export").stdout
    assert stored.count("It has [secret], [secret], [secret] and SMTP_PASSWORD=[secret]") == 4
    assert "pk_users_2024_partition_idx" in scratchpad
    assert "Bad key" in heard
    assert "otter-0123456789" in world.server.subagents[1].last
    for secret in (key, unused, "otter-0123456789", "You are the coder"):
        assert secret not in heard + stored
    assert not any(secret in stored for secret in (pasted, "hunter2"))


def test_a_projects_env_file_does_not_choose_the_ledger_or_the_project(planned):
    planned.write(".env", "OPSX_LEDGER_URL=postgresql://127.0.0.1:9/x\nOPSX_PROJECT=other\n")

    result = planned.prompt("go").check()

    assert "127.0.0.1" not in result.stderr
    assert_nothing_lost(planned)
