"""The status line."""

from opsx_host import workflow
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, ShowStatus
from opsx_host.session.events import Idle
from opsx_render.status import status_line


def on_idle(thread: Thread, event: Idle) -> Effects:
    """Show what a run came to."""
    if event.watched:
        yield from redraw(thread)


def redraw(thread: Thread, event: object = None) -> Effects:
    """Draw the line from the files and the ledger. A session that has done nothing has none."""
    desk = thread.desk
    status = workflow.change_status(desk.workspace, thread.root.item)
    busy = status.budget.change or status.budget.tokens or status.attention
    yield from desk.show(ShowStatus("opsx", status_line(desk.voice, status) if busy else ""))
