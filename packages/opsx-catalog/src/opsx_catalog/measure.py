"""Rebuild the bundled measurements from a CSV file of outcomes: model, task, resolved, usd."""

import argparse
import csv
import datetime
import json
import math
import statistics
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

from ._data import DATA_DIR
from ._models import read_models
from ._rating import rate
from .estimates import MEASUREMENTS_FILE, Curve

__all__ = ["main"]

_FEWEST_MODELS = 6


class _Model(NamedTuple):
    key: str
    score: float
    price: float
    tasks: int
    success: float
    usd: float


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    parser = argparse.ArgumentParser(prog="python -m opsx_catalog.measure", description=__doc__)
    parser.add_argument("outcomes", metavar="CSV", type=Path)
    parser.add_argument("--date", required=True, type=datetime.date.fromisoformat)
    parser.add_argument("--credit", required=True, help="who measured, and the licence")
    parser.add_argument("--output", type=Path, default=DATA_DIR / MEASUREMENTS_FILE)
    args = parser.parse_args(argv)
    try:
        models = _read(args.outcomes)
        known = [it for it in models if it.score and it.price and it.usd and 0 < it.success < 1]
        if len(known) < _FEWEST_MODELS:
            raise ValueError(f"the curve needs {_FEWEST_MODELS} models with a score and a price")
        errors = _errors(known)
        fields = ("tasks", "success", "usd", "price")
        document = {
            "date": args.date.isoformat(),
            "credit": args.credit,
            "curve": {**attrs.asdict(_fit(known)), "models": len(known), **errors},
            "models": {it.key: {f: round(getattr(it, f), 4) for f in fields} for it in models},
        }
        args.output.write_text(json.dumps(document, indent=1) + "\n", "utf-8")
    except KeyError as error:
        print(f"error: {args.outcomes} has no column {error}", file=sys.stderr)
        return 1
    except (OSError, ValueError, TypeError, csv.Error) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"{len(models)} models, {len(known)} in the curve. Leaving each out in turn: {errors}")
    return 0


def _read(path: Path) -> list[_Model]:
    solved: dict[str, list[int]] = defaultdict(list)
    costs: dict[str, list[float]] = defaultdict(list)
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            solved[row["model"]].append(int(row["resolved"]))
            if row["usd"]:
                costs[row["model"]].append(float(row["usd"]))
    models = []
    for rated in rate(read_models([{"provider": "any", "id": name} for name in sorted(costs)])):
        outcomes, usd = solved[rated.id], statistics.fmean(costs[rated.id])
        score, success = rated.score or 0, statistics.fmean(outcomes)
        models.append(_Model(rated.key, score, rated.cost, len(outcomes), success, usd))
    return models


def _fit(models: Sequence[_Model]) -> Curve:
    odds = [math.log(it.success / (1 - it.success)) for it in models]
    return Curve(_regress(models, odds), _regress(models, [math.log(it.usd) for it in models]))


def _regress(models: Sequence[_Model], values: Sequence[float]) -> tuple[float, ...]:
    """Least squares on two terms: fit the score to what the price leaves unexplained, and so on."""
    scores, prices = [it.score for it in models], [math.log(it.price) for it in models]
    slope, intercept = statistics.linear_regression(prices, scores)
    unexplained = [s - intercept - slope * p for s, p in zip(scores, prices, strict=True)]
    of_score = statistics.linear_regression(unexplained, values).slope
    rest = [value - of_score * score for value, score in zip(values, scores, strict=True)]
    of_price, constant = statistics.linear_regression(prices, rest)
    return round(constant, 4), round(of_score, 4), round(of_price, 4)


def _errors(models: Sequence[_Model]) -> dict[str, float]:
    """The mean error of success in points, and of cost as a factor, beside that of the average."""
    misses = []
    for model in models:
        others = [it for it in models if it is not model]
        success, usd = _fit(others).at(model.score, model.price)
        usual_success = statistics.fmean(it.success for it in others)
        usual_usd = statistics.geometric_mean(it.usd for it in others)
        points = (100 * abs(guess - model.success) for guess in (success, usual_success))
        logs = (abs(math.log(guess / model.usd)) for guess in (usd, usual_usd))
        misses.append((*points, *logs))
    points_off, usual_points_off, log_off, usual_log_off = map(
        statistics.fmean, zip(*misses, strict=True)
    )
    return {
        "success_error_points": round(points_off, 1),
        "success_error_points_of_the_average": round(usual_points_off, 1),
        "cost_error_factor": round(math.exp(log_off), 2),
        "cost_error_factor_of_the_average": round(math.exp(usual_log_off), 2),
    }


if __name__ == "__main__":
    sys.exit(main())
