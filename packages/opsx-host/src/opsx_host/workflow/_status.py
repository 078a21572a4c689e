"""Gathers how changes stand."""

import attrs

from opsx_host.errors import Refusal
from opsx_host.ledger import WorkItem
from opsx_host.openspec import Progress
from opsx_host.workflow._bench import Bench
from opsx_host.workflow._budgets import budget_row
from opsx_host.workflow._quota import quota_shares
from opsx_host.workflow._rounds import loops_of
from opsx_render.status import ChangeStatus, LoopRow


def change_status(bench: Bench, item: WorkItem) -> ChangeStatus:
    """Gather one work item's tasks, loops and spend."""
    change = bench.change_of(item)
    progress, tasks_error = Progress(0, 0), None
    try:
        if change:
            progress = change.progress()
    except Refusal as refusal:
        tasks_error = refusal.notice
    return ChangeStatus(
        name=item.change or item.name,
        done=progress.done,
        total=progress.total,
        tasks_error=tasks_error,
        loops=tuple(
            LoopRow(loop.name, loop.phase, loop.round, loop.rounds)
            for loop in loops_of(bench, item).values()
        ),
        budget=budget_row(bench, item),
        attention=len(bench.store.attention(bench.scope(item))),
    )


def project_status(bench: Bench) -> list[ChangeStatus]:
    """Gather every change that is not archived, with the quota that it used."""
    return [
        attrs.evolve(change_status(bench, item), quota=quota_shares(bench, item))
        for item in map(bench.item, bench.names())
    ]
