"""Gathers how changes stand."""

import attrs

from opsx_host.errors import UserError
from opsx_host.ledger import WorkItem
from opsx_host.openspec import Progress
from opsx_host.workflow._budgets import budget_row
from opsx_host.workflow._quota import quota_shares
from opsx_host.workflow._rounds import loops_of
from opsx_host.workflow._workspace import Workspace
from opsx_render.status import ChangeStatus, LoopRow


def change_status(workspace: Workspace, item: WorkItem) -> ChangeStatus:
    """Gather one work item's tasks, loops and spend."""
    change = workspace.change_of(item)
    progress, tasks_error = Progress(0, 0), None
    try:
        if change:
            progress = change.progress()
    except UserError as error:
        tasks_error = error.notice
    return ChangeStatus(
        name=item.change or item.name,
        done=progress.done,
        total=progress.total,
        tasks_error=tasks_error,
        loops=tuple(
            LoopRow(loop.name, loop.phase, loop.round, loop.rounds)
            for loop in loops_of(workspace, item).values()
        ),
        budget=budget_row(workspace, item),
        attention=len(workspace.store.attention(workspace.scope(item))),
    )


def project_status(workspace: Workspace) -> list[ChangeStatus]:
    """Gather every change that is not archived, with the quota that it used."""
    return [
        attrs.evolve(change_status(workspace, item), quota=quota_shares(workspace, item))
        for item in map(workspace.item, workspace.names())
    ]
