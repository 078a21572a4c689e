"""Compares past reviews with the user's routing table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from opsx_catalog import rate, read_models
from opsx_catalog.estimates import estimate
from opsx_config import Agent, Config
from opsx_host.ledger import Scope, Store, without_collection
from opsx_host.picking import Settings, estimate_rows
from opsx_host.reports._first_passes import first_passes
from opsx_host.reports.records import coder_records
from opsx_render import Notice
from opsx_render.calibration import AdviceRow, Calibration, ModelRow, Setting
from opsx_render.ladder import EstimateRow
from opsx_routing import calibration, work_table
from opsx_routing.calibration import Advice, Attempt, Flaw
from opsx_routing.ladder import Judges

__all__ = ["calibration_of", "estimates_of"]


@without_collection()
def calibration_of(store: Store, scope: Scope, config: Config) -> Calibration:
    """Compare the models that have done each kind of work, and advise on the table."""
    found = list(first_passes(store, scope))
    tried = [attempt for attempt in found if isinstance(attempt, Attempt)]
    flaws = Counter(flaw for flaw in found if not isinstance(flaw, Attempt))
    routing = config.work_routing
    advice = calibration.advise(tried, work_table(routing.profile, routing.kinds))
    proposals = [each for each in advice if each.proposed]
    overrides: dict[str, Setting] = {
        kind: Setting(row.tier, row.effort) for kind, row in routing.kinds.items()
    }
    overrides |= {each.kind: Setting(each.other.tier, each.other.effort) for each in proposals}
    return Calibration(
        rows=tuple(
            ModelRow(author.kind, author.model, Setting(author.tier, author.effort or None), record)
            for author, record in calibration.records(tried).items()
        ),
        advice=tuple(map(_row, advice)),
        left_out={flaw: flaws[flaw] for flaw in get_args(Flaw)},
        profile=routing.profile,
        overrides=overrides,
        fewest_passes=calibration.FEWEST_PASSES,
        fewest_items=calibration.FEWEST_ITEMS,
        warnings=tuple(_warnings(proposals, config)),
    )


def estimates_of(store: Store, settings: Settings) -> list[EstimateRow]:
    """Give the ladder's figures for each model that has coded, at the model's usual price."""
    records = coder_records(store)
    parts = [name.partition("/") for name in sorted(records)]
    models = read_models([{"provider": provider, "id": id} for provider, _, id in parts if id])
    priors = {
        rated.model.selector: prior
        for rated in rate(models, settings.snapshot)
        if (prior := estimate(rated, settings.snapshot))
    }
    return estimate_rows(priors, records, Judges())


def _row(advice: Advice) -> AdviceRow:
    return AdviceRow(
        kind=advice.kind,
        finding=advice.finding,
        present=Setting(advice.present.tier, advice.present.effort),
        other=Setting(advice.other.tier, advice.other.effort),
        record=advice.record,
        rival=advice.rival,
    )


def _warnings(proposals: Sequence[Advice], config: Config) -> Iterator[Notice]:
    for proposal in proposals:
        agent: Agent = "planner" if proposal.kind == "planning" else "coder"
        if config.agents[agent] != "auto":
            yield Notice("calibrate.pinned", key=f"agents.{agent}", kind=proposal.kind)
        if agent in config.agent_tiers:
            yield Notice("calibrate.pinned", key=f"agent_tiers.{agent}", kind=proposal.kind)
        if proposal.kind == "implementation":
            yield Notice("ladder.replaced")
        if agent == "planner":
            yield Notice("calibrate.planning")
