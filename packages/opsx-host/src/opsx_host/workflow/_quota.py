"""Gathers how each quota window stands, and estimates which changes used it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from typing import cast

from opsx_host.ledger import Reading, Scope, WindowReading, WorkItem
from opsx_host.workflow._readings import level_of
from opsx_host.workflow._workspace import Workspace
from opsx_render.quota import ItemShare, ProviderQuota, WindowName, WindowQuota, WindowShare
from opsx_routing import quota
from opsx_routing.quota import Call, Level, Rise

# How far back a window is followed if its provider does not say when its period began.
_LONGEST_PERIOD = 31 * 86_400


def quota_report(workspace: Workspace, readings: Sequence[Reading]) -> list[ProviderQuota]:
    """Describe each provider as of its reading."""
    return [_provider(workspace, reading) for reading in readings]


def last_readings(workspace: Workspace) -> list[Reading]:
    """Return the newest stored reading of each provider."""
    records, now = workspace.store.quota, workspace.clock()
    return [
        reading
        for provider in records.providers()
        for reading in records.readings(provider, now, now)[-1:]
    ]


def quota_shares(workspace: Workspace, item: WorkItem) -> tuple[WindowShare, ...]:
    """Estimate how much of each window a work item used, summed over all periods.

    A share above 1 is more than one period's quota. Windows that it did not use are left out.
    """
    return tuple(shares_by_item(workspace, [item], Scope()).get(item, ()))


def shares_by_item(
    workspace: Workspace, items: Collection[WorkItem], period: Scope
) -> dict[WorkItem, list[WindowShare]]:
    """Do the same for several work items, counting only their calls on a scope's days."""
    days: defaultdict[str, set[date]] = defaultdict(set)
    for scope in period.narrowed_to(items):
        for provider, day in workspace.store.totals(scope, ["provider", "day"]):
            days[provider].add(date.fromisoformat(day))
    shares = defaultdict(list)
    for provider in sorted(days):
        for item, share in _item_shares(workspace, provider, sorted(days[provider]), period):
            if item in items:
                shares[item].append(share)
    return dict(shares)


def _provider(workspace: Workspace, reading: Reading) -> ProviderQuota:
    oldest = reading.at - _LONGEST_PERIOD
    start = min((level_of(reading, w).began or oldest for w in reading.windows), default=reading.at)
    stored = workspace.store.quota.readings(reading.provider, min(start, reading.at), reading.at)
    readings = [*(earlier for earlier in stored if earlier.at < reading.at), reading]
    levels = [_levels(readings, window) for window in reading.windows]
    rises = [_current_rises(series) for series in levels]
    calls = _calls(workspace, reading.provider, [rise for some in rises for rise in some])
    windows = (
        _window(workspace, window, series, _divided(window, some, calls))
        for window, series, some in zip(reading.windows, levels, rises, strict=True)
    )
    return ProviderQuota(
        provider=reading.provider,
        read_at=reading.at,
        accounts=reading.accounts,
        windows=tuple(windows),
        balances=reading.balances,
    )


def _window(
    workspace: Workspace, window: WindowReading, levels: list[Level], shares: dict[WorkItem, float]
) -> WindowQuota:
    pace = None if window.used is None else quota.pace(levels)
    rows = [
        ItemShare(item.project, item.name, item.change, share, item.project == workspace.project_id)
        for item, share in sorted(shares.items(), key=lambda entry: -entry[1])
    ]
    return WindowQuota(
        name=_name(window),
        used=window.used,
        resets_at=window.resets_at,
        duration=window.duration,
        amount=window.amount,
        unit=window.unit,
        billed=window.billed,
        pace=pace.per_hour if pace else None,
        pace_from=pace.source if pace else None,
        runs_out_at=quota.runs_out_at(levels[-1], pace.per_hour) if pace else None,
        shares=tuple(rows),
    )


def _item_shares(
    workspace: Workspace, provider: str, days: Sequence[date], period: Scope
) -> list[tuple[WorkItem, WindowShare]]:
    names: dict[str, WindowName] = {}
    # By the time of the rise, since two runs of days can lie between the same two readings.
    parts: defaultdict[tuple[WorkItem, str], dict[float, float]] = defaultdict(dict)
    for start, end in _runs(days):
        readings = workspace.store.quota.readings(provider, start, end)
        windows = {window.id: window for reading in readings for window in reading.windows}
        rises = {id: quota.rises(_levels(readings, window)) for id, window in windows.items()}
        calls = _calls(workspace, provider, [rise for some in rises.values() for rise in some])
        calls = [_owned_within(period, call) for call in calls]
        for id, window in windows.items():
            names[id] = _name(window)
            for rise in rises[id]:
                for item, part in _divided(window, [rise], calls).items():
                    parts[item, id][rise.end] = part
    return [
        (item, WindowShare(provider, names[id], sum(some.values())))
        for (item, id), some in parts.items()
    ]


def _owned_within(period: Scope, call: Call) -> Call:
    """A call on another day still takes its part of a rise, but for no work item."""
    if (period.since or date.min) <= date.fromtimestamp(call.at) <= (period.until or date.max):
        return call
    return call._replace(owner=None)


def _runs(days: Sequence[date]) -> list[tuple[float, float]]:
    """Give the times at which each run of consecutive days begins and ends."""
    runs: list[tuple[float, float]] = []
    for day in days:
        midnight = datetime.combine(day, time())
        start, end = midnight.timestamp(), (midnight + timedelta(1)).timestamp()
        if runs and runs[-1][1] == start:
            start = runs.pop()[0]
        runs.append((start, end))
    return runs


def _levels(readings: Sequence[Reading], window: WindowReading) -> list[Level]:
    levels: list[Level] = []
    missing_at = None
    for reading in readings:
        found = reading.window(window.id)
        if found is None:
            missing_at = reading.at
            continue
        level = level_of(reading, found)
        # A provider may leave a window out until it is first used.
        if missing_at is not None and level.began is not None and missing_at <= level.began:
            levels.append(Level(missing_at, 0.0))
        levels.append(level)
        missing_at = None
    return levels


def _current_rises(levels: list[Level]) -> list[Rise]:
    """List the rises of the current period, including the one with which it began."""
    return quota.rises(levels[-len(quota.current_period(levels)) - 1 :])


def _calls(workspace: Workspace, provider: str, rises: Sequence[Rise]) -> list[Call]:
    if not rises:
        return []
    start = min(max(rise.start, rise.end - _LONGEST_PERIOD) for rise in rises)
    end = max(rise.end for rise in rises)
    return workspace.store.quota.calls(provider, start, end, workspace.project_id)


def _divided(
    window: WindowReading, rises: Iterable[Rise], calls: Sequence[Call]
) -> dict[WorkItem, float]:
    shares: defaultdict[WorkItem, float] = defaultdict(float)
    for rise in rises:
        for owner, part in quota.divide(rise, calls, billed=window.kind == "overage").items():
            shares[cast("WorkItem", owner)] += part
    return shares


def _name(window: WindowReading) -> WindowName:
    return WindowName(window.id, window.label, window.period, window.kind)
