"""Event in, effects out: the table of who hears what."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opsx_host.errors import UserError
from opsx_host.paths import Paths
from opsx_host.session import (
    _autoselect,
    _briefing,
    _commands,
    _dispatch,
    _failover,
    _focus,
    _gates,
    _meter,
    _plans,
    _readings,
    _reports,
    _routing,
    _screen,
    _tools,
    _upkeep,
    events,
)
from opsx_host.session._desk import Desk
from opsx_host.session._process import OpenStore, Process
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effect, Effects, Notify
from opsx_render import Notice

_Handler = Callable[[Thread, Any], Effects]


def _on_failed(thread: Thread, event: events.Failed) -> Effects:
    yield from _trouble(
        thread, event.during, Notice("picking.host_refused", effect=event.effect, error=event.error)
    )


_HANDLERS: Mapping[type, Sequence[_Handler]] = {
    events.Open: (_dispatch.on_open,),
    events.Start: (_autoselect.on_start, _dispatch.on_start, _upkeep.check_sources),
    events.Facts: (_autoselect.on_facts, _readings.on_usage),
    events.Launched: (_upkeep.on_launched, _readings.on_usage),
    events.Prompt: (_focus.on_prompt, _routing.on_prompt, _briefing.on_prompt),
    events.Request: (_gates.on_request,),
    events.SideRequest: (_gates.on_side_request,),
    events.Used: (_meter.on_used,),
    events.Prefixes: (_meter.on_prefixes,),
    events.Response: (_failover.on_response, _dispatch.on_response),
    events.Recheck: (_failover.on_recheck,),
    events.Delegation: (_dispatch.on_delegation, _upkeep.check_sources),
    events.Lull: (_screen.redraw,),
    events.ToolCall: (_tools.on_call,),
    events.ToolResult: (
        _tools.on_creation,
        _tools.on_result,
        _routing.on_result,
        _reports.on_result,
        _gates.on_result,
        _briefing.on_result,
    ),
    events.Yielded: (_reports.on_yielded,),
    events.Note: (_tools.on_note,),
    events.Idle: (
        _gates.on_rest,
        _plans.end_wait,
        _failover.on_idle,
        _autoselect.on_idle,
        _screen.on_idle,
    ),
    events.End: (_gates.on_rest, _upkeep.on_end),
    events.Command: (_commands.on_command,),
    events.Complete: (_commands.on_complete,),
    events.Failed: (_on_failed,),
}

#: What stands in for a handler that fails, where doing nothing would let money be spent unchecked.
_ON_FAILURE: Mapping[_Handler, _Handler] = {
    _gates.on_request: _gates.on_failure,
    _gates.on_side_request: _gates.on_failure,
    _dispatch.on_delegation: _dispatch.on_failure,
}


class Plugin:
    """The state of one omp process. A handler that fails costs only its own remaining effects."""

    def __init__(self, clock: Callable[[], float], open_store: OpenStore) -> None:
        self._process = Process(clock, open_store)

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
                effects += _failure(thread, event, error)
                if handler in _ON_FAILURE:
                    effects += _ON_FAILURE[handler](thread, event)
        while process.troubles:
            effects += thread.desk.warn(process.troubles.pop(0))
        if isinstance(event, events.End):
            del process.threads[session]
        return effects

    def close(self) -> None:
        """Let go of the ledger."""
        self._process.close()

    def _open(self, session: str, event: events.Open) -> Thread:
        parent = self._process.threads.get(event.parent or "")
        paths = Paths(event.cwd, event.agent_dir, event.agent_db)
        desk = (
            parent.desk if parent else Desk(self._process, paths, event.memory or events.Memory())
        )
        return Thread(session, desk, parent, event.agent, event.card, event.cwd)


def _failure(thread: Thread, event: events.Event, error: Exception) -> Effects:
    if isinstance(error, UserError):
        yield from thread.desk.warn_once(error.notice)
        return
    name = type(event).__name__.lower()
    logging.getLogger(__name__).error("while handling %s", name, exc_info=error)
    yield from _trouble(thread, name, Notice("picking.internal", event=name, error=error))


def _trouble(thread: Thread, during: str, notice: Notice) -> Effects:
    if during == "start" and not thread.parent:
        yield Notify(thread.desk.voice.say("picking.autoselect_failed", error=notice), "warning")
    else:
        yield from thread.desk.warn_once(notice)
