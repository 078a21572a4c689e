"""A run's claim on changes, on both databases."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from opsx_host.ledger import WorkItem

A, B, C = (WorkItem("project", name) for name in "abc")
HOLDER = """
import os, sys
from pathlib import Path
from opsx_host.ledger import WorkItem, open_ledger
from opsx_host.paths import Paths
store = open_ledger(Paths(*map(Path, sys.argv[1:])), os.environ)
print(store.claim([WorkItem("project", "a")]), flush=True)
sys.stdin.read()
"""


def test_a_claim_takes_all_of_its_items_or_none(machine):
    first, second, third = machine.open(), machine.open(), machine.open()

    assert first.claim([A, B])
    assert first.claim([A, B])
    assert not second.claim([C, B])
    assert third.claim([C, WorkItem("another project", "a")])


def test_only_its_owner_releases_a_claim_and_only_what_it_names(machine):
    first, second = machine.open(), machine.open()
    first.claim([A, B])

    second.release_claim([A])
    assert not second.claim([A])
    first.release_claim([A])
    assert second.claim([A])
    assert not second.claim([B])


def test_a_claim_holds_no_money_and_outlasts_a_slice(machine):
    runner, session = machine.open(), machine.open()
    runner.claim([A])

    assert session.reserve(A, "coder", lambda balance: 7).held == 0
    session.release("coder")
    assert not session.claim([A])


def test_of_several_at_once_exactly_one_wins(machine):
    stores, together = [machine.open() for _ in range(4)], threading.Barrier(4)
    stores[0].probe()

    def claim(store):
        together.wait()
        return store.claim([A, B])

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(claim, stores)) == [False, False, False, True]


def test_the_claim_of_a_killed_process_is_free(machine):
    paths, store = machine.paths, machine.open()
    command = [sys.executable, "-c", HOLDER, paths.cwd, paths.agent_dir, paths.agent_db]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env=machine.env, stdin=pipe, stdout=pipe) as holder:
        assert holder.stdout.readline() == b"True\n"
        assert not store.claim([A])
        holder.kill()

    machine.until(lambda: store.claim([A]))


def test_claiming_again_renews_a_claim_that_a_restart_ended(shared):
    first, second = shared.open(), shared.open()
    first.claim([A, B])
    shared.server.stop()
    shared.server.start()

    assert first.claim([A])
    assert not second.claim([A])
    assert second.claim([B])
    assert not first.claim([B])
