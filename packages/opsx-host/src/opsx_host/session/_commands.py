"""Hands slash commands, and requests to complete them, to their modules."""

from opsx_host.errors import UserError
from opsx_host.session import _opsx, _pick_model
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, Notify, Offer
from opsx_host.session.events import Command, Complete

_MODULES = {"pick-model": _pick_model, "opsx": _opsx}
_MOST_COMPLETIONS = 50


def on_command(thread: Thread, event: Command) -> Effects:
    """Run a command."""
    try:
        yield from _MODULES[event.name].run(thread, event)
    except UserError as error:
        yield Notify(thread.desk.voice.tell(error.notice), "error")


def on_complete(thread: Thread, event: Complete) -> Effects:
    """Complete the last word. A whole word gets no menu, so that Enter submits it."""
    head, space, word = event.text.rpartition(" ")
    known: list[str] = _MODULES[event.name].complete(thread, head.lower().split(), word)
    matches = [
        name
        for name in known
        if name.lower().startswith(word.lower()) and name.isprintable() and word not in known
    ]
    yield Offer(tuple(f"{head}{space}{name}" for name in matches[:_MOST_COMPLETIONS]))
