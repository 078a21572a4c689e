"""The ledger at a million events: the cost of a call, of a report, and memory.

Latency is wall time through `BufferedStore`, as in the sidecar. A report is the best of five, from
opening the ledger to the finished text. Memory is the peak of a fresh process that records, checks
budgets, reports and exports.
"""

import json
import subprocess
import sys
import time
from contextlib import closing
from datetime import date
from typing import get_args

import pytest

from harness.spending import fill, spending
from opsx_host.ledger import BufferedStore, Cost, Dimension, Scope, WorkItem, open_ledger
from opsx_host.paths import Paths
from opsx_host.reports import cost_report
from opsx_render import Voice
from opsx_render.costs import cost_csv, cost_json, cost_text

PROJECT = "bench"
ENV = {"OPSX_PROJECT": PROJECT}
USE = """
import os, sys
from pathlib import Path
from opsx_host.ledger import *
from opsx_host.ledger.transfer import export_events
from opsx_host.paths import Paths
from opsx_host.reports import cost_report
paths, item = Paths(*[Path(sys.argv[1])] * 3), WorkItem("bench", "change-50")
buffered = BufferedStore(paths, {}, print)
for _ in range(500):
    buffered.append([Cost(at=1.8e9, item=item, provider="p", model="m", billing="payg", value=1)])
    buffered.balance(item)
ledger = open_ledger(paths, {})
for by in ("change", "model", "agent", "day"):
    cost_report(ledger, Scope(project="bench"), by)
with open(os.devnull, "w") as out:
    export_events(ledger, Scope(), out)
print(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    """A ledger of a million events, and the peak megabytes at a tenth of that and at the end."""
    folder = tmp_path_factory.mktemp("ledger")
    paths, events, peaks = Paths(folder, folder, folder), spending(PROJECT), []
    for count in (100_000, 900_000):
        with closing(open_ledger(paths, ENV)) as ledger:
            fill(ledger, events, count)
        peaks.append(int(subprocess.check_output([sys.executable, "-c", USE, folder])) / 1024)
    yield paths, peaks
    paths.ledger.unlink()


def test_memory_is_flat_from_a_hundred_thousand_events_to_a_million(grown, capsys):
    paths, (small, large) = grown
    with capsys.disabled():
        size = paths.ledger.stat().st_size / 1e6
        print(f"\nledger: peak {small:.0f} MB, then {large:.0f} MB; file {size:.0f} MB")
    assert large <= small * 1.15


def test_recording_a_call_and_checking_the_budget_takes_10_ms(grown, capsys):
    troubles, times, item = [], [], WorkItem(PROJECT, "change-500")
    with closing(BufferedStore(grown[0], ENV, troubles.append)) as store:
        before = store.balance(item).spent.calls
        for thread in "abcd":
            store.reserve(item, thread, lambda _: 10**9)
        for _ in range(2000):
            began = time.perf_counter()
            fields = {"provider": "p", "model": "m", "billing": "payg", "value": 1}
            store.append([Cost(at=time.time(), item=item, thread="a", **fields)])
            balance = store.balance(item, "a")
            times.append((time.perf_counter() - began) * 1000)
    times.sort()
    with capsys.disabled():
        print(
            f"\nledger: record and balance, median {times[1000]:.2f} ms, p99 {times[1980]:.2f} ms"
        )
    assert (troubles, balance.spent.calls) == ([], before + 2000)
    assert times[1980] <= 10


@pytest.mark.parametrize("by", get_args(Dimension))
def test_any_report_takes_300_ms(grown, by, capsys):
    def once(scope, draw):
        began = time.perf_counter()
        with closing(open_ledger(grown[0], ENV)) as ledger:
            report = cost_report(ledger, scope, by)
        assert report.rows and draw(report)
        return (time.perf_counter() - began) * 1000

    scopes = (
        Scope(),
        Scope(project=PROJECT),
        Scope(project=PROJECT, since=date(2026, 2, 1)),
        Scope(project=PROJECT, item="change-500"),
    )
    forms = {
        "text": lambda report: cost_text(Voice(), report),
        "json": lambda report: json.dumps(cost_json(report)),
        "csv": cost_csv,
    }
    worst = {
        name: max(min(once(scope, draw) for _ in range(5)) for scope in scopes)
        for name, draw in forms.items()
    }
    with capsys.disabled():
        print(f"\nledger: by {by}, " + ", ".join(f"{k} {ms:.0f} ms" for k, ms in worst.items()))
    assert max(worst.values()) <= 300
