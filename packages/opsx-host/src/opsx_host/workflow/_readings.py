"""Turns omp's usage reports into readings, and stores those that say something new."""

from collections import defaultdict
from collections.abc import Sequence

import attrs

from opsx_catalog import Quotas, UsageReport, UsageWindow
from opsx_host.ledger import BalanceReading, Opened, Reading, WindowReading, WorkItem
from opsx_host.workflow._overage import check_overage
from opsx_host.workflow._workspace import Workspace
from opsx_routing.quota import Level, same_period


def readings_of(workspace: Workspace, reports: Sequence[UsageReport]) -> list[Reading]:
    """Make a reading for each provider that has something to show. Nothing is stored."""
    now, records = workspace.clock(), workspace.store.quota
    readings = []
    for provider in sorted({report.provider for report in reports}):
        accounts = [report for report in reports if report.provider == provider]
        # A time in the future would make every later report look old.
        at = min(now, max(report.fetched_at or now for report in accounts))
        for usage in Quotas(accounts, at).summary():
            reading = Reading(
                id=records.reading_id(provider, at),
                at=at,
                item=records.item(provider),
                accounts=usage.accounts,
                windows=tuple(map(_window, usage.windows)),
                balances=tuple(BalanceReading(b.label, b.amount, b.unit) for b in usage.balances),
            )
            readings.append(_with_all_overage(reading, accounts))
    return readings


def record_readings(
    workspace: Workspace, readings: Sequence[Reading], item: WorkItem
) -> list[Opened]:
    """Store what is new. Return the overage items that this opens, which go on a work item."""
    opened = [
        check_overage(workspace, reading, item)
        for reading in readings
        if _store(workspace, reading)
    ]
    return list(filter(None, opened))


def level_of(reading: Reading, window: WindowReading) -> Level:
    """Give a window as the rules about pace and shares take it."""
    return Level(reading.at, window.used or 0.0, window.resets_at, window.duration)


def _store(workspace: Workspace, reading: Reading) -> bool:
    """Store a reading, unless a later one is stored or the last says the same. Say if it was."""
    stored = workspace.store.quota.readings(reading.provider, reading.at, reading.at)
    if stored and (stored[-1].at >= reading.at or _says_the_same(stored[-1], reading)):
        return False
    return bool(workspace.store.append([reading]))


def _window(window: UsageWindow) -> WindowReading:
    return WindowReading(
        id=window.id,
        label=window.label,
        period=window.window,
        kind=window.kind,
        used=None if window.unlimited else round(1 - window.remaining, 9),
        resets_at=window.resets_at,
        duration=window.duration,
        amount=window.used,
        unit=window.unit or "",
        billed=window.billed,
    )


def _with_all_overage(reading: Reading, accounts: Sequence[UsageReport]) -> Reading:
    """Sum overage over the accounts, so that it does not jump when another has the most left."""
    amounts: defaultdict[str, float] = defaultdict(float)
    windows = {window.id: window for window in reading.windows}
    for report in accounts:
        for usage in Quotas([report], reading.at).summary():
            for window in map(_window, usage.windows):
                if window.amount is not None:
                    amounts[window.id] += window.amount
                    shown = windows.get(window.id, window)
                    windows[window.id] = attrs.evolve(shown, amount=amounts[window.id])
    return attrs.evolve(reading, windows=tuple(windows.values()))


def _says_the_same(old: Reading, new: Reading) -> bool:
    def figures(reading: Reading) -> object:
        windows = [
            (window.id, window.used, window.amount, window.billed) for window in reading.windows
        ]
        return reading.accounts, reading.balances, windows

    # An unused window has no period yet: its reset is always a whole duration away.
    return figures(old) == figures(new) and all(
        same_period(level_of(old, before), level_of(new, after))
        for before, after in zip(old.windows, new.windows, strict=True)
        if after.used
    )
