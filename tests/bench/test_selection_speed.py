"""From the host's raw rows to picks for all four roles and all four agents.

The rows are omp's real ones. Each run reads, rates, filters and ranks them with no rating or parsed
name cached, under a configuration and with quota reports. Figures are the least CPU time of several
runs.
"""

import gc
import json
import random
import time

import pytest

from harness import limit, omp_catalogue
from opsx_catalog import read_models, read_usage
from opsx_catalog._names import _parse_own_name
from opsx_host.paths import Paths
from opsx_host.picking import AvailableModels, Conditions, Picker, Settings, select_all

RUNS = 25
OPSX_YML = """\
agents:
  planner: slow
tiers:
  - pattern: "*opus*"
    tier: top
excluded_providers: [groq]
provider_models:
  deepseek: [deepseek-flash]
"""


@pytest.mark.parametrize(("size", "most_ms"), [(500, 40), (5000, 400)])
def test_a_full_selection_from_raw_rows(size, most_ms, tmp_path, capsys):
    catalogue = json.loads(omp_catalogue().read_bytes())
    rows = random.Random(0).sample([r for rows in catalogue.values() for r in rows.values()], size)
    reports = [
        {"provider": provider, "limits": [limit(0.3), limit(0.6, window="7d")]}
        for provider in ("anthropic", "cursor", "openai-codex", "zai")
    ]
    (tmp_path / "opsx.yml").write_text(OPSX_YML)
    paths = Paths(tmp_path, tmp_path, tmp_path / "agent.db")

    def timed(setup, models):
        start = time.process_time()
        conditions = Conditions(models=models(), now=time.time(), reports=read_usage(reports))
        selection = select_all(Picker(AvailableModels(setup, conditions)))
        seconds = time.process_time() - start
        assert len(selection.seats) == 8
        return seconds * 1e3

    first, again, known = [], [], read_models(rows)
    for _ in range(RUNS):
        setup = Settings.load(paths, catalogue)
        _parse_own_name.cache_clear()
        gc.collect()
        first.append(timed(setup, lambda: read_models(rows)))
        again.append(timed(setup, lambda: known))

    with capsys.disabled():
        print(f"\n{size} rows: full selection {min(first):.1f} ms, a later one {min(again):.1f} ms")
    assert min(first) <= most_ms
