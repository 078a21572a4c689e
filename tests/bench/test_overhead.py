"""What the plugin adds to omp, measured beside bare omp in one run, and the sidecar's memory.

Times are taken at the scripted server, so they hold all that a user waits for. Runs with and
without the plugin alternate, in an OpenSpec project with an active change.
"""

import itertools
import json
import math
import operator
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import Usage, call, say
from harness.changes import NAME, add_change, commit

# Single starts vary by a tenth or more, so the median of many pairs is taken.
STARTS = 36
# Two bare omps can differ by 2 ms a turn for as long as they run.
SESSIONS = 5
ROUNDS = 6
TURNS = 15
# omp pauses for 20 ms if 50 have passed since it last did. Any real model takes longer than that;
# an instant one would split runs and turns into two kinds, and the median would jump between them.
# The model's time is taken off again, so it does not dilute a ratio.
THINKING = 0.06
WARM = Usage(input=100, output=50, cache_read=5000)
MODEL = "plan/glm-5.2"


@pytest.fixture
def pair(omp, make_world):
    """A bare omp and one with the plugin, both on the same model."""
    bare = make_world(omp.version, name="bare")
    omp.install()
    omp.opsx_yml("plan_providers: [plan]\npayg_providers: [metered]\n")
    for world in (bare, omp):
        commit(add_change(world)).configure(modelRoles={"default": MODEL})
    return bare, omp


def stamping(times, step):
    def answer(request):
        times.append(time.perf_counter())
        time.sleep(THINKING)
        return step

    return answer


def test_start_up_takes_at_most_a_third_longer(pair, capsys):
    runs = [], []
    for start in range(STARTS + 1):
        for world, mine in list(zip(pair, runs, strict=True))[:: (-1) ** start]:
            times = [time.perf_counter()]
            world.server.on().reply(stamping(times, say("ok")))
            result = world.prompt(f"work on {NAME}").check()
            mine.append((times[1] - times[0], time.perf_counter() - times[0] - THINKING))
            assert "sidecar" not in result.stderr

    # The first pair fills caches. A machine's speed drifts, so each run is set against its twin.
    bare, ours = (list(zip(*mine[1:], strict=True)) for mine in runs)
    ratios = []
    for name, theirs, mine in zip(("first request", "whole run"), bare, ours, strict=True):
        each = sorted(map(operator.truediv, mine, theirs))
        ratios.append(statistics.median(each))
        low, high = (each[STARTS // 2 + side * math.isqrt(STARTS)] for side in (-1, 1))
        with capsys.disabled():
            print(f"\n{name}: bare {statistics.median(theirs):.3f} s, {ratios[-1]:.3f}x", end="")
            print(f" (95% interval {low:.3f} to {high:.3f})", end="")
    assert max(ratios) <= 1.33


def turn_of(world, rpc, folder):
    """The median milliseconds from an answer to the next request, over one run."""
    times, paths = [], [f"{folder}/{turn}.txt" for turn in range(TURNS)]
    steps = [call("read", path=str(world.write(p, p)), usage=WARM) for p in paths]
    world.server.on().reply(*(stamping(times, step) for step in [*steps, say("ok")]))
    rpc.prompt(f"work on {NAME}")
    world.server.requests.clear()
    return 1000 * (statistics.median(map(operator.sub, times[1:], times)) - THINKING)


@pytest.mark.parametrize("kilobytes", [0, 1000])
def test_a_turn_takes_at_most_5_ms_longer(pair, kilobytes, capsys):
    gaps = [], []
    for _ in range(SESSIONS):
        with pair[0].rpc() as first, pair[1].rpc() as second:
            for rpc in (first, second):
                for _ in range(kilobytes // 20):
                    rpc.prompt("an otter " * 2222)
            for round in range(ROUNDS):
                for world, rpc, mine in zip(pair, (first, second), gaps, strict=True):
                    mine.append(turn_of(world, rpc, f"notes/{round}"))

    bare, added = statistics.median(gaps[0]), statistics.median(map(operator.sub, *gaps[::-1]))
    with capsys.disabled():
        print(f"\nturn after {kilobytes} kB: bare {bare:.1f} ms, opsx {added:+.1f} ms")
    assert added <= 5


def run_of(number):
    """The events of one coder, from its dispatch to its end."""
    child, model = f"child-{number}", "plan/gemini-3.8-flash"
    card = f"change: change-{number // 10}\nTask {number}."
    yield "main", {"type": "delegation", "tasks": [{"agent": "coder", "text": card}]}
    opening = {"type": "open", "cwd": ".", "agent_dir": ".", "agent_db": "agent.db"}
    yield child, {**opening, "parent": "main", "agent": "coder", "card": card}
    yield child, {"type": "start", "model": model}
    yield child, {"type": "prompt"}
    for turn in range(11):
        use = {"id": f"{child}-{turn}", "at": time.time(), "input": 1000, "usd": 0.01}
        yield child, {"type": "request", "model": model}
        yield child, {"type": "used", "uses": [{**use, "provider": "plan", "model": model[5:]}]}
        yield child, {"type": "response", "model": model}
        yield child, {"type": "tool_result", "call": str(turn), "tool": "read"}
    yield child, {"type": "yielded", "call": "last", "data": {"status": "done", "summary": "ok"}}
    yield child, {"type": "end"}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_sidecars_memory_levels_off(tmp_path, capsys):
    command = [sys.executable, "-I", "-m", "opsx_host.wire"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as sidecar:

        def feed(events):
            for session, event in events:
                line = json.dumps({"id": 1, "session": session, "event": event})
                sidecar.stdin.write(f"{line}\n".encode())
                sidecar.stdin.flush()
                assert b"internal" not in sidecar.stdout.readline()
            status = Path(f"/proc/{sidecar.pid}/status").read_text()
            return int(status.partition("VmRSS:")[2].split()[0]) / 1024

        sidecar.stdout.readline()
        paths = {"cwd": str(tmp_path), "agent_dir": str(tmp_path), "agent_db": "agent.db"}
        facts = {"type": "facts", "models": [{"provider": "plan", "id": "gemini-3.8-flash"}]}
        feed(("main", event) for event in ({"type": "open", **paths}, facts, {"type": "start"}))
        events = itertools.chain.from_iterable(map(run_of, itertools.count()))
        sizes = [feed(itertools.islice(events, 10_000)) for _ in range(7)]

    with capsys.disabled():
        print("\nsidecar after each 10,000 events:", ", ".join(f"{mb:.1f} MB" for mb in sizes))
    # SQLite's cache and the ladder's hundred changes fill up first.
    assert sizes[-1] - sizes[-3] <= 2
