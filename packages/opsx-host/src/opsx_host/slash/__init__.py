"""The slash commands, `/opsx` and `/pick-model`."""

from importlib import import_module
from typing import Any

from opsx_host.errors import UserError
from opsx_host.session.effects import Notify, Offer
from opsx_host.session.events import Command, Complete
from opsx_host.session.plugin import Handlers
from opsx_host.session.state import AgentThread

__all__ = ["COMMANDS"]

_MOST_COMPLETIONS = 50


def _on_command(thread: AgentThread, event: Command) -> None:
    try:
        _module(event.name).run(thread, event)
    except UserError as error:
        thread.main.emit(Notify(thread.main.voice.tell(error.notice), "error"))


def _on_complete(thread: AgentThread, event: Complete) -> None:
    """Complete the last word. A whole word gets no menu, so that Enter submits it."""
    head, space, word = event.text.rpartition(" ")
    known: list[str] = _module(event.name).complete(thread, head.lower().split(), word)
    matches = [
        f"{head}{space}{name}"
        for name in known
        if name.lower().startswith(word.lower()) and name.isprintable() and word not in known
    ]
    thread.main.emit(Offer(tuple(matches[:_MOST_COMPLETIONS])))


def _module(command: str) -> Any:
    """Import a command when it is first used, since omp waits for the sidecar to start."""
    return import_module({"opsx": "._opsx", "pick-model": "._pick_model"}[command], __name__)


COMMANDS: Handlers = {Command: (_on_command,), Complete: (_on_complete,)}
