"""Replays public per-task outcomes through the ladders that opsx picks.

    uv run python tests/bench/replay.py FOLDER

FOLDER holds CSV files with the columns model, task, resolved and usd, one for each benchmark.
"""

import csv
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import attrs

from opsx_catalog import rate, read_models
from opsx_catalog.estimates import bundled_measurements
from opsx_host.paths import Paths
from opsx_host.picking import AvailableModels, Conditions, Picker, Settings
from opsx_routing.ladder import Judges

ASSUMED = Judges()
OTHER_JUDGES = {
    "No checks": Judges(checks=0),
    "Checks catch 25%": Judges(checks=0.25),
    "Checks catch 75%": Judges(checks=0.75),
    "The reviewer catches 50%": Judges(review=0.5),
    "The reviewer catches 90%": Judges(review=0.9),
    "A review costs 15%": Judges(review_cost=0.15),
    "A review costs 60%": Judges(review_cost=0.6),
}


def read(path):
    """Each model's tasks, as whether it was resolved and its cost. A missing cost is the mean."""
    models = defaultdict(dict)
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            models[row["model"]][row["task"]] = (row["resolved"] == "1", row["usd"])
    for tasks in models.values():
        mean = statistics.fmean(float(usd) for _, usd in tasks.values() if usd)
        tasks.update({task: (ok, float(usd or mean)) for task, (ok, usd) in tasks.items()})
    return models


def ladder_for(names, *, measured=True):
    """The coder's models for a user whose one provider offers these, in a project with checks."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "opsx.yml").write_text("checks: [make test]\npayg_providers: [any]\n")
        settings = Settings.load(Paths(home, home, home / "agent.db"))
    if not measured:
        settings.measurements = attrs.evolve(bundled_measurements(), models={})
    models = read_models([{"provider": "any", "id": name} for name in names])
    picker = Picker(AvailableModels(settings, Conditions(models=models)))
    return list(dict.fromkeys(pick.candidate.id for pick in picker.ladder()))


def replay(outcomes, ladder, top, judges):
    """The share resolved and the mean cost, when each rung has one try at what is sent back."""
    review = judges.review_cost * statistics.fmean(usd for _, usd in outcomes[top].values())
    tasks = set.intersection(*(set(outcomes[model]) for model in (*ladder, top)))
    resolved = cost = 0
    for task in tasks:
        reached = 1
        for model in ladder:
            ok, usd = outcomes[model][task]
            cost += reached * (usd + review * (1 if ok else 1 - judges.checks))
            if ok:
                resolved += reached
                break
            reached *= judges.caught
    return resolved / len(tasks), cost / len(tasks)


def compare(outcomes, names, judges=ASSUMED, *, measured=True):
    """The ladder, its points against the model that resolves most, and its cost against that."""
    top = max(names, key=lambda name: statistics.fmean(ok for ok, _ in outcomes[name].values()))
    ladder = ladder_for(names, measured=measured)
    ours, alone = (replay(outcomes, models, top, judges) for models in (ladder, [top]))
    return ladder, 100 * alone[0], 100 * (ours[0] - alone[0]), ours[1] / alone[1]


def report(path):
    outcomes = read(path)
    pools = defaultdict(list)
    for rated in rate(read_models([{"provider": "any", "id": name} for name in outcomes])):
        pools["all vendors"].append(rated.id)
        pools[rated.vendor or "other"].append(rated.id)
    print(f"## {path.name}\n\n| Pool | Ladder | Top alone | Points | Cost | By the curve alone |")
    for pool, names in pools.items():
        ladder, alone, points, cost = compare(outcomes, names)
        _, _, curve_points, curve_cost = compare(outcomes, names, measured=False)
        figures = (
            f"{alone:.1f}% | {points:+.1f} | {cost:.2f}x | {curve_points:+.1f}, {curve_cost:.2f}x"
        )
        print(f"| {pool} | {' → '.join(ladder)} | {figures} |")
    main_pools = [pool for pool in ("anthropic", "all vendors") if pool in pools]
    print(f"\n| If in truth | {' | '.join(main_pools)} |")
    for name, judges in OTHER_JUDGES.items():
        results = (compare(outcomes, pools[pool], judges)[2:] for pool in main_pools)
        print(
            f"| {name} | {' | '.join(f'{points:+.1f}, {cost:.2f}x' for points, cost in results)} |"
        )


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).glob("*.csv")) if len(sys.argv) == 2 else []
    for file in files:
        report(file)
    sys.exit(0 if files else __doc__)
