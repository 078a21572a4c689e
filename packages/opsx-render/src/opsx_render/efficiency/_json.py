"""The figures as data. One that nothing is recorded for is `null`."""

from opsx_render.costs import NANO
from opsx_render.efficiency._records import Amounts, Efficiency
from opsx_render.quota import share_json


def efficiency_json(figures: Efficiency) -> dict[str, object]:
    """Give the figures as data. The key of each estimate begins with `estimated`."""
    verified, first = figures.verified, figures.first_passes
    spared, cache = figures.spared, figures.cache
    data: dict[str, object] = {"changes": figures.changes, "older_changes": figures.older_changes}
    data |= dict.fromkeys(("verified", "first_pass", "spared_reviews", "cache", "quota"))
    if verified:
        data["verified"] = {
            "changes": verified.changes,
            "per_change": _dollars(verified.mean),
            "unverified_changes": verified.unverified_changes,
            "unverified_total": _dollars(verified.unverified_total),
        }
    if first:
        rate = round(first.rate, 4)
        data["first_pass"] = {"passed": first.passed, "judged": first.judged, "rate": rate}
    if spared:
        saving = _dollars(spared.estimate)
        data["spared_reviews"] = {"reviews": spared.reviews, "estimated_saving": saving}
    if cache:
        saving = _dollars(cache.estimate)
        data["cache"] = {"estimated_saving": saving, "unpriced_models": list(cache.unpriced)}
    if figures.quota:
        data["quota"] = _quota(figures)
    return data


def _quota(figures: Efficiency) -> dict[str, object]:
    return {
        "estimated_means": [
            {**share_json(mean), "changes": changes} for mean, changes in figures.mean_shares()
        ],
        "changes": [
            {
                "project": change.project,
                "item": change.item,
                "estimated_shares": list(map(share_json, change.shares)),
            }
            for change in figures.quota
        ],
    }


def _dollars(amounts: Amounts | None) -> dict[str, object] | None:
    if not amounts:
        return None
    return {
        "billed_usd": amounts.billed / NANO,
        "plan_usd": amounts.plan / NANO,
        "incomplete": amounts.incomplete,
    }
