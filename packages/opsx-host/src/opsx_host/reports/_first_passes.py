"""Reads the ledger's dispatches, verdicts and costs as attempts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time

from opsx_host.ledger import (
    ChecksFailed,
    Dispatch,
    Event,
    Moved,
    Routed,
    Scope,
    Store,
    Totals,
    Verdict,
    WorkItem,
)
from opsx_host.workflow._rounds import without_moved
from opsx_routing import BANDS, band_offset, loops
from opsx_routing.budget import NOTHING, Money
from opsx_routing.calibration import Attempt, Author, Flaw, Review, Work, attempts, passed_at_once

# A thread's side calls, such as summaries, may go to another model without making it an author.
_OWN_SHARE = 0.9
_SHIFTS = ("stall", *(f"band={band}" for band in BANDS if band_offset(band)))

#: What each model did in each thread of a work item.
_Threads = Mapping[str, Mapping[str, Totals]]


def first_passes(store: Store, scope: Scope) -> Iterator[Attempt | Flaw]:
    """Yield the attempts that began within a scope."""
    since = 0.0
    if scope.since and scope.since.year > 1970:
        since = datetime.combine(scope.since, time()).timestamp()
    projects = [scope.project or ""]
    if not scope.project:
        projects = sorted(name for (name,) in store.totals(Scope(), ["project"]))
    for project in projects:
        # All history is read, since only what went before shows whether work is rework.
        yield from passes_within(store, Scope(project=project), since)


def passes_within(store: Store, whole: Scope, since: float = 0) -> Iterator[Attempt | Flaw]:
    """Yield the attempts of whole work items of one project."""
    spent: dict[str, dict[str, dict[str, Totals]]] = defaultdict(lambda: defaultdict(dict))
    for (item, thread, model), sums in store.totals(whole, ["change", "thread", "model"]).items():
        spent[item][thread][model] = sums
    histories = defaultdict(list)
    kinds = (Dispatch, Verdict, ChecksFailed, Routed, Moved)
    for event in without_moved(store.history(whole, *kinds)):
        histories[event.item.name].append(event)
    for item, events in histories.items():
        for loop in loops.ROUNDS:
            yield from attempts(f"{whole.project} {item}", _steps(loop, events, spent[item]), since)


def latest_changes(store: Store, scope: Scope) -> list[WorkItem]:
    """List the changes that have a call within a scope, by the day of their last."""
    days = store.totals(scope, ["day", "project", "change"])
    names = dict.fromkeys((project, name) for _, project, name in sorted(days, reverse=True))
    items = (WorkItem(scope.project or project, name) for project, name in names)
    return [item for item in items if item.change]


def code_passed_at_once(events: Sequence[Event]) -> bool | None:
    """Say whether a work item's code was never sent back, or `None` if nothing has judged it."""
    return passed_at_once(_steps("code", events, {}))


def _steps(loop: loops.Name, events: Sequence[Event], threads: _Threads) -> Iterator[Work | Review]:
    runs = Counter(
        event.thread
        for event in events
        if isinstance(event, Verdict)
        or (isinstance(event, Dispatch) and event.agent == loops.AUTHOR[loop])
    )
    steered = {
        event.thread
        for event in events
        if isinstance(event, Routed) and any(shift in event.cause for shift in _SHIFTS)
    }
    for event in events:
        models = threads.get(event.thread, {}) if event.thread else {}
        match event:
            case Verdict() if event.loop == loop:
                yield Review(event.round, event.outcome, _cost(models, runs[event.thread]))
            case ChecksFailed() if loop == "code":
                yield Review(event.id, "revise", NOTHING)
            case Dispatch() if event.agent == loops.AUTHOR[loop]:
                yield Work(
                    author=_author(event, models),
                    cost=_cost(models, runs[event.thread]),
                    at=event.at,
                    strikes=event.strikes,
                    steered=event.thread in steered,
                )


def _cost(models: Mapping[str, Totals], runs: int) -> Money | None:
    """A thread that was woken again shares its cost among its runs."""
    if not models or any(sums.unpriced_calls for sums in models.values()):
        return None
    return Money(sum(sums.value for sums in models.values()) // runs)


def _author(dispatch: Dispatch, models: Mapping[str, Totals]) -> Author | None:
    written = sum(sums.output for sums in models.values())
    if models.get(dispatch.model, Totals()).output < _OWN_SHARE * written:
        return None
    return Author(dispatch.kind, dispatch.model, dispatch.tier, dispatch.effort or "")
