"""Which change is active."""

from opsx_host.openspec import is_change_name
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, SetTitle
from opsx_host.session.events import Prompt
from opsx_routing.cards import named_change


def on_prompt(thread: Thread, event: Prompt) -> Effects:
    """Follow the user to a change that they name, and leave one that has been archived."""
    if thread.parent:
        return
    workspace = thread.desk.workspace
    name = named_change(event.text, workspace.names(), is_change_name)
    if not name and thread.change and workspace.item(thread.change) == thread.item:
        name = thread.change
    yield from activate(thread, name)


def activate(thread: Thread, name: str | None) -> Effects:
    """Make a change the active one, and the session's title."""
    desk = thread.desk
    if name and name != desk.memory.title:
        yield SetTitle(name, desk.memory.title)
    item = desk.workspace.claim(name).name if name else None
    yield from desk.remember(change=name, item=item, title=name or desk.memory.title)
