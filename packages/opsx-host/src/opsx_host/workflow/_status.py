"""Gathers how changes stand."""

import attrs

from opsx_host.errors import UserError
from opsx_host.ledger import WorkItem
from opsx_host.openspec import Progress
from opsx_host.workflow._branches import branch_of, verified_branch
from opsx_host.workflow._budgets import budget_row
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._quota import quota_shares
from opsx_host.workflow._verification import current_loops, is_accepted, verification
from opsx_host.workflow._workspace import Workspace
from opsx_render.status import ChangeStatus, LoopRow, VerificationRow


def change_status(checkout: Checkout, item: WorkItem) -> ChangeStatus:
    """Gather one work item's tasks, loops and spend. This is cheap enough for the status line."""
    workspace = checkout.workspace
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
            for loop in current_loops(checkout, item).values()
        ),
        budget=budget_row(workspace, item),
        attention=len(workspace.store.attention(workspace.scope(item))),
    )


def project_status(workspace: Workspace) -> list[ChangeStatus]:
    """Gather every change that is not archived, with its verification and the quota it used."""
    checkout, rows = Checkout(workspace), []
    for change in filter(None, map(workspace.change, workspace.names())):
        item = workspace.item(change.name)
        found = verification(checkout, change, item)
        row = VerificationRow(
            verified=found.verified,
            checks=found.checks,
            accepted=is_accepted(checkout, change, item),
            branch=branch_of(change.name) if verified_branch(checkout, change.name) else None,
            in_git=checkout.repository is not None,
        )
        quota = quota_shares(workspace, item)
        rows.append(attrs.evolve(change_status(checkout, item), quota=quota, verification=row))
    return rows
