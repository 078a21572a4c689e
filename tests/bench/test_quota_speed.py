"""`opsx quota`, `opsx status` and `opsx cost` with a reading every five minutes, best of three."""

import json
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import attrs
import pytest

from harness.spending import START, STEP, fill, spending
from opsx_host.ledger import Reading, WindowReading, open_ledger
from opsx_host.paths import Paths

OPSX = Path(sys.executable).with_name("opsx")
PERIODS = {"5h": 18_000, "7d": 604_800}


def readings(records, start, end):
    """Readings in which each window rises evenly, and is about to be reset at the end."""
    for at in range(int(start), int(end), 300):
        windows = []
        for name, duration in PERIODS.items():
            left = (end + 600 - at) % duration or duration
            times = {"used": 1 - left / duration, "resets_at": at + left, "duration": duration}
            windows.append(WindowReading(id=name, label=name, period=name, kind="shared", **times))
        id, item = records.reading_id("plan", at), records.item("plan")
        yield Reading(id=id, at=at, item=item, windows=tuple(windows))


@pytest.mark.parametrize("events", [3_000, 1_000_000])
def test_quota_status_and_cost_take_at_most_two_seconds(tmp_path, events, capsys):
    env = {"PATH": str(tmp_path), "PI_CODING_AGENT_DIR": str(tmp_path), "OPSX_PROJECT": "bench"}
    paths, end = Paths.outside_omp(tmp_path, env), int(time.time())
    shift = end - events * STEP - START
    with closing(open_ledger(paths, env)) as ledger:
        fill(ledger, (attrs.evolve(e, at=e.at + shift) for e in spending("bench")), events)
        fill(ledger, readings(ledger.quota, START + shift, end), events)
    for number in range(events // 1000 - 3, events // 1000 + 2):
        folder = tmp_path / "openspec" / "changes" / f"change-{number}"
        folder.mkdir(parents=True)
        (folder / "tasks.md").write_text("- [ ] Write it\n")

    best, data = {}, {}
    for command in ("--version", "quota --json", "status --json", "cost --json"):
        times = []
        for _ in range(3):
            began = time.perf_counter()
            words = [OPSX, *command.split()]
            done = subprocess.run(words, cwd=tmp_path, env=env, check=True, capture_output=True)
            times.append(time.perf_counter() - began)
        best[command], data[command] = min(times), done.stdout
    paths.ledger.unlink()

    with capsys.disabled():
        print(f"\n{events:,} events:", ", ".join(f"{c} {t:.2f} s" for c, t in best.items()))
    assert json.loads(data["quota --json"])["providers"][0]["windows"][1]["estimated_shares"]
    assert any(change["estimated_quota"] for change in json.loads(data["status --json"])["changes"])
    assert json.loads(data["cost --json"])["efficiency"]["quota"]["estimated_means"]
    assert max(best.values()) <= 2
