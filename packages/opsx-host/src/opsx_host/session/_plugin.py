"""Event in, effects out: the table of who hears what."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opsx_host.places import Places
from opsx_host.session import _autoselect, _commands, _failover, events
from opsx_host.session._state import Desk, Process, Thread
from opsx_host.session.effects import Effect, Effects, Notify
from opsx_render import Notice

_Handler = Callable[[Thread, Any], Effects]


def _on_failed(thread: Thread, event: events.Failed) -> Effects:
    yield from _trouble(
        thread, event.during, Notice("picking.host_refused", effect=event.effect, error=event.error)
    )


_HANDLERS: Mapping[type, Sequence[_Handler]] = {
    events.Start: (_autoselect.on_start,),
    events.Request: (_failover.on_request,),
    events.Response: (_failover.on_response,),
    events.Idle: (_failover.on_idle, _autoselect.on_idle),
    events.Command: (_commands.on_command,),
    events.Complete: (_commands.on_complete,),
    events.Failed: (_on_failed,),
}


class Plugin:
    """The state of one omp process. A handler that fails costs only its own remaining effects."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._process = Process(clock)

    def handle(self, session: str, event: events.Event) -> list[Effect]:
        """Return what omp should do about an event of one of its sessions."""
        process = self._process
        if isinstance(event, events.Open):
            process.threads[session] = self._open(session, event)
        elif isinstance(event, events.Facts):
            process.facts = event
            process.models = process.models if event.models is None else event.models
        thread = process.threads.get(session)
        if thread is None:
            return []
        effects: list[Effect] = []
        for handler in _HANDLERS.get(type(event), ()):
            try:
                effects += handler(thread, event)
            except Exception as error:
                name = type(event).__name__.lower()
                logging.getLogger(__name__).exception("while handling %s", name)
                effects += _trouble(
                    thread, name, Notice("picking.internal", event=name, error=error)
                )
        if isinstance(event, events.End):
            del process.threads[session]
        return effects

    def _open(self, session: str, event: events.Open) -> Thread:
        parent = self._process.threads.get(event.parent or "")
        places = Places(event.cwd, event.agent_dir, event.agent_db)
        desk = (
            parent.desk if parent else Desk(self._process, places, event.memory or events.Memory())
        )
        return Thread(session, desk, parent, event.agent, event.card)


def _trouble(thread: Thread, during: str, notice: Notice) -> Effects:
    if during == "start" and not thread.parent:
        yield Notify(thread.desk.voice.say("picking.autoselect_failed", error=notice), "warning")
    else:
        yield from thread.desk.warn_once(notice)
