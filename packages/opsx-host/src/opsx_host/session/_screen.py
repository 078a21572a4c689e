"""The status line."""

import attrs

from opsx_host import workflow
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, ShowStatus
from opsx_host.session.events import ToolResult
from opsx_render.status import status_line

_READ_ONLY = ("read", "grep", "glob", "yield")


def redraw(thread: Thread, event: object = None) -> Effects:
    """Draw the line afresh from the files and the ledger."""
    desk = thread.desk
    desk.status = workflow.change_status(desk.bench, thread.root.item.name)
    yield from _show(thread)


def redraw_spend(thread: Thread, event: object) -> Effects:
    """Update the spend alone, which is all that a request changes."""
    desk = thread.desk
    if desk.status and desk.status.name == thread.item.name:
        desk.status = attrs.evolve(desk.status, budget=workflow.budget_row(desk.bench, thread.item))
        yield from _show(thread)


def on_result(thread: Thread, event: ToolResult) -> Effects:
    """Follow the task list while it is being ticked."""
    if thread.root.change and event.tool not in _READ_ONLY:
        yield from redraw(thread)


def _show(thread: Thread) -> Effects:
    desk, status = thread.desk, thread.desk.status
    busy = status and (status.budget.change or status.budget.tokens or status.attention)
    yield from desk.show(
        ShowStatus("opsx", status_line(desk.voice, status) if status and busy else "")
    )
