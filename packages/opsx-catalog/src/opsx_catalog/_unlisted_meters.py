"""Paid overage that a reporter mentions outside its limits, restated as limits."""

import re
from collections.abc import Iterator, Sequence

from ._loose_json import fields, figure

_COPILOT_COUNT = re.compile(r"Overage requests: ([\d.]+)")


def unlisted_meters(report: dict[str, object], listed: Sequence[object]) -> Iterator[object]:
    """Yield limits, in omp's shape, for Copilot's extra requests and Devin's overage balance."""
    for limit in map(fields, listed):
        if limit.get("id") == "copilot:premium":
            yield from _copilot_overage(report, limit)
    balance = figure(fields(report.get("metadata")).get("overageBalanceUsd"))
    if balance is not None:
        amount = {"remaining": balance, "unit": "usd"}
        yield {"id": "devin:overage", "label": "Overage Balance", "amount": amount}


def _copilot_overage(report: dict[str, object], premium: dict[str, object]) -> Iterator[object]:
    """Go by Copilot's own flag where omp passes it on, else by requests served past the plan."""
    snapshots = fields(fields(report.get("raw")).get("quota_snapshots"))
    permitted = fields(snapshots.get("premium_interactions")).get("overage_permitted")
    count = _requests_past_plan(premium)
    if permitted is True or (permitted is None and count > 0):
        yield {
            "id": "copilot:overage",
            "label": "Extra Requests",
            "window": premium.get("window"),
            "amount": {"used": count, "unit": "requests"},
        }


def _requests_past_plan(premium: dict[str, object]) -> float:
    if noted := _COPILOT_COUNT.search(str(premium.get("notes"))):
        return figure(noted[1]) or 0.0
    amount = fields(premium.get("amount"))
    used, limit = figure(amount.get("used")), figure(amount.get("limit"))
    return max(used - limit, 0.0) if used and limit else 0.0
