"""Many processes on one ledger, killed at any moment."""

import json
import os
import random
import subprocess
import sys
import time

import pytest

from opsx_host.ledger import Cost, Scope, WorkItem

PRELUDE = """
import itertools, json, os, sys, time
from pathlib import Path
from opsx_host.ledger import *
from opsx_host.paths import Paths
paths, name = Paths(*[Path(sys.argv[1])] * 3), sys.argv[2]
item, capped = WorkItem("project", "add-login"), WorkItem("project", "capped")
def cost(id, item=item, value=1, thread=""):
    fields = {"provider": "p", "model": "m", "billing": "payg", "value": value}
    return Cost(id=id, at=time.time(), item=item, thread=thread, **fields)
def say(*words):
    os.write(1, json.dumps(words).encode() + b"\\n")
"""
CAP = 1000
# Spends inside its slices, so that what is spent and held together can never pass the cap.
WRITER = f"""
store = open_ledger(paths, os.environ)
for n in itertools.count():
    store.append([cost(f"{{name}}-{{n}}"), cost(f"replayed-{{n}}")])
    say("stored", f"{{name}}-{{n}}")
    def size(it):
        return it.own + max(0, min(300, {CAP} - it.spent.billed - it.held))
    it = store.reserve(capped, name, size)
    if it.slice > it.own and n % 10 == 0:
        store.append([cost(f"capped-{{name}}-{{n}}", capped, 1, name)])
    it = store.balance(capped)
    say("committed", it.spent.billed + it.held)
"""
SIDECAR = """
store = BufferedStore(paths, os.environ, lambda notice: None)
for n in itertools.count():
    store.append([cost(f"{name}-{n}")])
    say("stored", f"{name}-{n}", store.in_outage)
    time.sleep(0.01)
"""
DISPATCHER = """
store = open_ledger(paths, os.environ)
say("ready")
sys.stdin.readline()
def size(it):
    time.sleep(0.05)
    return min(300_000_000, 10**9 - it.held)
say("slices", *(store.reserve(item, name + n, size).slice for n in name))
sys.stdin.readline()
"""


class Crowd:
    def __init__(self, machine, folder):
        self.machine, self.folder, self.started = machine, folder, {}

    def start(self, script, name):
        with (self.folder / name).open("wb") as out:
            self.started[name] = subprocess.Popen(
                [sys.executable, "-c", PRELUDE + script, self.machine.paths.agent_dir, name],
                env={**os.environ, **self.machine.env},
                stdin=subprocess.PIPE,
                stdout=out,
            )
        return name

    def said(self, word, *names):
        texts = ((self.folder / name).read_text() for name in names or self.started)
        lines = (json.loads(line) for text in texts for line in text.split("\n")[:-1])
        return [line[1:] for line in lines if line[0] == word]

    def kill(self, *names):
        for name in names or self.started:
            self.started[name].kill()
            self.started[name].communicate()


@pytest.fixture
def crowd(tmp_path):
    made = []
    yield lambda machine: made.append(Crowd(machine, tmp_path)) or made[-1]
    for process in made[0].started.values():
        process.kill()
        process.wait()
        process.stdin.close()
    assert {process.returncode for process in made[0].started.values()} == {-9}


def assert_exactly_once(machine, acknowledged):
    store, scope = machine.open(), Scope(project="project", item="add-login")
    stored = [event.id for event in store.export(scope) if isinstance(event, Cost)]
    assert acknowledged and set(acknowledged) <= set(stored)
    assert len(stored) == len(set(stored)) == store.balance(machine.item).spent.billed
    for by in ("day", "thread"):
        assert sum(sums.calls for sums in store.totals(scope, [by]).values()) == len(stored)


def test_eight_writers_killed_at_random_lose_nothing_and_never_pass_the_cap(machine, crowd):
    crowd, pick = crowd(machine), random.Random(0)
    living = [crowd.start(WRITER, f"w{n}") for n in range(8)]
    for n in range(8, 20):
        victim = living.pop(pick.randrange(4))
        machine.until(lambda victim=victim: crowd.said("committed", victim))
        time.sleep(pick.random() / 10)
        crowd.kill(victim)
        living.append(crowd.start(WRITER, f"w{n}"))
    crowd.kill(*living)

    assert_exactly_once(machine, [id for (id,) in crowd.said("stored")])
    assert max(total for (total,) in crowd.said("committed")) == CAP
    store = machine.open()
    machine.until(lambda: store.balance(WorkItem("project", "capped")).held == 0)


def test_five_dispatches_share_the_last_dollar_and_a_killed_process_returns_its_part(
    machine, crowd
):
    crowd = crowd(machine)
    names = [crowd.start(DISPATCHER, name) for name in ("abc", "de")]
    machine.until(lambda: len(crowd.said("ready")) == 2)
    for process in crowd.started.values():
        process.stdin.write(b"\n")
        process.stdin.flush()
    machine.until(lambda: len(crowd.said("slices")) == 2)

    first, second = (sum(crowd.said("slices", name)[0]) for name in names)
    store = machine.open()
    assert first + second == store.balance(machine.item).held == 10**9
    crowd.kill(names[0] if first else names[1])
    machine.until(lambda: store.balance(machine.item).held == (second if first else 0))


def test_a_server_that_stops_in_mid_run_loses_and_doubles_nothing(shared, crowd):
    crowd = crowd(shared)

    def wait_for(outage, *names):
        for name in names:
            start = len(crowd.said("stored", name))
            shared.until(
                lambda name=name, start=start: (
                    sum(down == outage for _, down in crowd.said("stored", name)[start:]) > 10
                )
            )

    wait_for(False, *(crowd.start(SIDECAR, name) for name in "abc"))
    shared.server.stop()
    wait_for(True, *"abc")
    crowd.kill("a")
    shared.server.start()
    wait_for(False, *"bc")
    shared.server.stop()
    wait_for(True, *"bc")
    crowd.kill(*"bc")
    shared.server.start()

    assert_exactly_once(shared, [id for id, _ in crowd.said("stored")])
