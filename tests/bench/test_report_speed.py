"""`opsx report` on a million events: the whole command, from start to file, best of five."""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from harness.spending import fill, spending
from opsx_host.ledger import Scope, open_ledger
from opsx_host.paths import Paths

OPSX = Path(sys.executable).with_name("opsx")


@pytest.fixture(scope="module")
def million(tmp_path_factory):
    """Where to run the command, with what environment, and how many calls it should find."""
    folder = tmp_path_factory.mktemp("report")
    env = {"PATH": os.defpath, "PI_CODING_AGENT_DIR": str(folder), "OPSX_PROJECT": "bench"}
    paths = Paths.outside_omp(folder, env)
    with closing(open_ledger(paths, env)) as ledger:
        fill(ledger, spending("bench"), 1_000_000)
        calls = ledger.totals(Scope())[()].calls
    yield folder, env, calls
    paths.ledger.unlink()


@pytest.mark.parametrize("options", ["", "--all", "--since=2026-01-01"])
def test_a_million_events_take_at_most_two_seconds(million, options, capsys):
    folder, env, calls = million
    times = []
    for _ in range(5):
        began = time.perf_counter()
        command = [OPSX, "report", "--output", "report.html", *options.split()]
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
        times.append(time.perf_counter() - began)
    page = (folder / "report.html").read_text("utf-8")
    with capsys.disabled():
        print(f"\nreport {options}: {min(times):.2f} s, {len(page) / 1000:.0f} KB")
    assert f"Model calls: {calls:,}" in page
    assert min(times) <= 2
