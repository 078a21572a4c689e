"""Gathers what a change costs, how often it passes at once, and what checks and cache saved.

A figure about changes covers those with a call on the scope's days. Each is taken whole, from its
start to the scope's last day, since a part of a change says nothing of what one costs.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import attrs

from opsx_host.ledger import (
    Checked,
    ChecksFailed,
    Event,
    Scope,
    Store,
    Totals,
    Verdict,
    WorkItem,
    add,
    without_collection,
)
from opsx_host.reports._cache_savings import cache_savings
from opsx_host.reports._first_passes import code_passed_at_once, latest_changes
from opsx_host.workflow._quota import shares_by_item
from opsx_host.workflow._rounds import LOOP_EVENTS, without_moved
from opsx_host.workflow._verification import is_verified_on_record
from opsx_host.workflow._workspace import Workspace
from opsx_render.efficiency import (
    Amounts,
    ChangeQuota,
    Efficiency,
    FirstPasses,
    SparedReviews,
    VerifiedCost,
)
from opsx_routing import loops

__all__ = ["efficiency_of"]

# Each change's history is replayed, and for quota each of its calls is read. Only the latest are,
# so that the time does not grow with the ledger.
_MOST_CHANGES = 50
_MOST_FOR_QUOTA = 5


@attrs.frozen
class _Change:
    events: list[Event] = attrs.field(factory=list)
    by_agent: dict[str, Totals] = attrs.field(factory=dict)


@without_collection()
def efficiency_of(workspace: Workspace, scope: Scope) -> Efficiency:
    """Gather the figures within a scope. An outage hides the history, so it has none."""
    store = workspace.store
    items = latest_changes(store, scope)
    changes = _whole_changes(store, items[:_MOST_CHANGES], scope)
    found = Efficiency(
        changes=len(changes),
        older_changes=len(items) - len(changes),
        verified=_verified_cost(changes),
        first_passes=_first_passes(changes),
        spared=_spared_reviews(store, scope, changes),
        cache=cache_savings(store, scope),
        quota=tuple(_quota(workspace, items[:_MOST_FOR_QUOTA], scope)),
    )
    return Efficiency() if store.in_outage else found


def _whole_changes(store: Store, items: Sequence[WorkItem], scope: Scope) -> list[_Change]:
    changes: list[_Change] = []
    for whole in Scope(until=scope.until).narrowed_to(items):
        by_name: defaultdict[str, _Change] = defaultdict(_Change)
        for (name, agent), spend in store.totals(whole, ["change", "agent"]).items():
            by_name[name].by_agent[agent] = spend
        for event in without_moved(store.history(whole, *LOOP_EVENTS, Checked)):
            by_name[event.item.name].events.append(event)
        changes += by_name.values()
    return changes


def _verified_cost(changes: Sequence[_Change]) -> VerifiedCost | None:
    verified: list[Totals] = []
    others: list[Totals] = []
    for change in changes:
        group = verified if is_verified_on_record(change.events) else others
        group.append(add(change.by_agent.values()))
    if not verified:
        return None
    return VerifiedCost(
        changes=len(verified),
        mean=_amounts(add(verified), per=len(verified)),
        unverified_changes=len(others),
        unverified_total=_amounts(add(others)),
    )


def _first_passes(changes: Sequence[_Change]) -> FirstPasses | None:
    results = [code_passed_at_once(change.events) for change in changes]
    passed, failed = results.count(True), results.count(False)
    return FirstPasses(passed, passed + failed) if passed or failed else None


def _spared_reviews(store: Store, scope: Scope, changes: Sequence[_Change]) -> SparedReviews | None:
    spared = len(store.history(scope, ChecksFailed))
    if not spared:
        return None
    rounds = {
        (event.item, event.round or event.id)
        for change in changes
        for event in change.events
        if isinstance(event, Verdict) and event.loop == "code"
    }
    spend = add(change.by_agent.get(loops.CRITIC["code"], Totals()) for change in changes)
    return SparedReviews(spared, _amounts(spend, times=spared, per=len(rounds)))


def _quota(workspace: Workspace, items: Sequence[WorkItem], scope: Scope) -> Iterator[ChangeQuota]:
    shares = shares_by_item(workspace, items, scope)
    for item in items:
        if item in shares:
            yield ChangeQuota(item.project, item.name, tuple(shares[item]))


def _amounts(spend: Totals, *, times: int = 1, per: int = 1) -> Amounts | None:
    """Scale some spend, unless no call of it has a price or there is nothing to divide by."""
    if spend.calls == spend.unpriced_calls or not per:
        return None
    return Amounts(
        billed=spend.billed * times // per,
        plan=(spend.value - spend.billed) * times // per,
        incomplete=bool(spend.unpriced_calls),
    )
