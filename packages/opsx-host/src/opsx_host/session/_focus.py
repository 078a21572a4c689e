"""Which change is active."""

from opsx_host.openspec import is_change_name
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, SetTitle
from opsx_host.session.events import Prompt
from opsx_routing.cards import named_change


def on_prompt(thread: Thread, event: Prompt) -> Effects:
    """Follow the user to a change that they name."""
    if not thread.parent:
        name = named_change(event.text, thread.desk.bench.names(), is_change_name)
        yield from activate(thread, name or thread.change)


def activate(thread: Thread, name: str | None) -> Effects:
    """Make a change the active one, and the session's title."""
    desk = thread.desk
    if name and name != desk.memory.title:
        yield SetTitle(name, desk.memory.title)
    yield from desk.remember(change=name, title=name or desk.memory.title)
