"""Real omp processes that share a ledger on a real PostgreSQL."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BASE_VERSION, OMP_VERSIONS, call, say
from harness.changes import METERED, NAME, THIRTY_CENTS, add_change, commit, items, spend
from harness.postgres import PASSWORD, Postgres

STEP = call("read", path="openspec", usage=THIRTY_CENTS)


@pytest.fixture
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def member(make_world, add_plugin, postgres):
    def make(name, version=BASE_VERSION):
        world = add_plugin(make_world(version, name=name))
        world.env["OPSX_LEDGER_URL"] = postgres.url
        world.set_models(METERED)
        return world

    return make


def test_two_clones_share_one_cap_and_both_pause(member):
    first, second = add_change(member("first")), member("second", OMP_VERSIONS[-1])
    commit(first)
    shutil.rmtree(second.project)
    first.run("git", "clone", str(first.project), str(second.project)).check()
    first.opsx("budget", "set", "--usd", "3").check()
    together = threading.Barrier(2)

    def meet(request):
        together.wait(60)
        return STEP

    for world in (first, second):
        world.server.on().reply(meet, STEP, loop=True)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda world: world.prompt(f"work on {NAME}"), (first, second)))

    requests = len(first.server.turns) + len(second.server.turns)
    assert requests in (10, 11)
    assert all(f"{NAME} is paused" in result.stderr for result in results)
    assert spend(first)["total"] == spend(second)["total"]
    assert spend(second)["total"]["calls"] == len(first.server.requests + second.server.requests)
    assert len(items(second)) == 1


def test_a_server_that_stops_in_mid_run_loses_and_doubles_nothing(member, postgres):
    world = add_change(member("only"))
    world.opsx("budget", "set", "--usd", "1").check()

    def stop(request):
        postgres.stop()
        return STEP

    world.server.on(last="go on").reply(say("Done.", usage=THIRTY_CENTS))
    world.server.on().reply(STEP, stop, STEP, loop=True)

    with world.rpc() as rpc:
        rpc.prompt(f"work on {NAME}")
        assert len(world.server.turns) == 4
        postgres.start()
        rpc.prompt("/opsx budget raise --usd 1")
        rpc.prompt("go on")

    assert sum("127.0.0.1" in warning for warning in rpc.warnings) == 1
    assert PASSWORD not in str(rpc.frames) + rpc.stderr
    total = spend(world)["total"]
    assert (total["calls"], total["billed_usd"]) == (5, 1.5)
    assert items(world) == []
