"""Gives the ladder its models: those on offer in one billing class, with their estimates."""

from collections import defaultdict
from collections.abc import Mapping

from opsx_catalog.estimates import Estimate, estimate
from opsx_host.picking._available import AvailableModels
from opsx_render.ladder import EstimateRow, LadderView
from opsx_routing import is_below
from opsx_routing.ladder import Judges, Record, Rung, best_ladder, expected, learnt
from opsx_select import Candidate, Pool

_LOW_QUOTA = 0.1


def coder_ladder(available: AvailableModels, pool: Pool, by_tier: Candidate) -> LadderView | None:
    """Choose a ladder in the billing class of the pick by tier, unless the tiers must hold.

    They do where the user has set a tier or a sentinel, or the best model has no estimate.
    """
    offered = [c for c in pool.reaching("one_per_tier") if c.billing == by_tier.billing]
    if by_tier.sentinel or any(candidate.tier_fixed for candidate in offered):
        return None
    offered = _unstrained([c for c in offered if not c.sentinel], pool)
    # Of equal models, the one with the most quota left is taken.
    offered.sort(key=lambda c: (-(0.5 if c.remaining is None else c.remaining), c.model))
    settings, by_vendor = available.settings, defaultdict(list)
    for candidate in offered:
        by_vendor[candidate.vendor].append(candidate)
    best, priors = max(candidate.level for candidate in offered), {}
    for candidate in offered:
        found = estimate(available.rated[candidate.model], settings.snapshot, settings.measurements)
        # The curve was fitted to full-sized models, and flatters small ones.
        is_trusted = candidate.level == best or not is_below(candidate.tier, "mid")
        is_trusted &= not any(_replaces(other, candidate) for other in by_vendor[candidate.vendor])
        if found and (is_trusted or found.source == "measured"):
            priors[candidate.model] = found
    if not any(c.level == best and c.model in priors for c in offered):
        return None
    judges = Judges(checks_first=bool(available.config.checks))
    rows = estimate_rows(priors, available.conditions.records, judges)
    chosen = best_ladder((Rung(row.model, row.success, row.usd) for row in rows), judges)
    alone, by_model = expected(chosen.rungs[-1:], judges), {row.model: row for row in rows}
    rungs = [by_model.pop(rung.model) for rung in chosen.rungs]
    return LadderView(
        rungs=rungs,
        success=chosen.success,
        usd=chosen.cost,
        alone_success=alone.success,
        alone_usd=alone.cost,
        caught=judges.caught,
        review_usd=judges.review_cost * rungs[-1].usd,
        others=sorted(by_model.values(), key=lambda row: -row.success),
    )


def estimate_rows(
    priors: Mapping[str, Estimate], records: Mapping[str, Record], judges: Judges
) -> list[EstimateRow]:
    """Give each model's public estimate, its record, and the figures that follow from both."""
    rungs = [Rung(model, prior.success, prior.usd) for model, prior in priors.items()]
    rows = []
    for rung in learnt(rungs, list(map(records.get, priors)), judges):
        prior, record = priors[rung.model], records.get(rung.model, Record(0, 0))
        row = EstimateRow(
            model=rung.model,
            source=prior.source,
            prior_success=prior.success,
            prior_usd=prior.usd,
            tries=record.tries,
            passed=record.passed,
            success=rung.success,
            usd=rung.cost,
        )
        rows.append(row)
    return rows


def _replaces(new: Candidate, old: Candidate) -> bool:
    """The curve reads a high price as strength, which a dearer old version does not have."""
    same = (new.provider, new.score, new.tier) == (old.provider, old.score, old.tier)
    return same and bool(new.vendor) and new.version > old.version and new.cost <= old.cost


def _unstrained(offered: list[Candidate], pool: Pool) -> list[Candidate]:
    """Leave out providers that are nearly spent or at their ceiling, if others come close."""
    others = [
        candidate
        for candidate in offered
        if (candidate.remaining is None or candidate.remaining >= _LOW_QUOTA)
        and candidate.provider not in pool.policy.at_ceiling
    ]
    best = max(candidate.level for candidate in offered)
    return others if any(candidate.level >= best - 1 for candidate in others) else offered
