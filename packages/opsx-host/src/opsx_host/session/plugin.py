"""Event in, effects out: the table of which handlers hear each event."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from opsx_host.errors import UserError
from opsx_host.paths import Paths
from opsx_host.session import events
from opsx_host.session.effects import Effect, Notify
from opsx_host.session.handlers import (
    briefing,
    checks,
    dispatch,
    endings,
    failover,
    metering,
    plans,
    requests,
    selection,
    signals,
    startup,
    status_line,
    tools,
)
from opsx_host.session.state import AgentThread, HostState, MainSession, OpenStore
from opsx_render import Notice

Handler = Callable[[AgentThread, Any], None]
Handlers = Mapping[type, Sequence[Handler]]


def _on_failed(thread: AgentThread, event: events.Failed) -> None:
    notice = Notice("picking.host_refused", effect=event.effect, error=event.error)
    _warn_of(thread, notice, starting=event.during == "start")


#: The handlers of one event are independent: any order would do, and any of them may fail.
_HANDLERS: Handlers = {
    events.Open: (dispatch.on_open,),
    events.Facts: (failover.on_facts, metering.record_usage),
    events.Start: (selection.on_start, dispatch.on_start, startup.on_start),
    events.Launched: (startup.on_launched, metering.record_usage),
    events.Prompt: (briefing.on_prompt,),
    events.Request: (requests.on_request,),
    events.SideRequest: (requests.on_side_request,),
    events.Used: (metering.on_used,),
    events.Prefixes: (metering.on_prefixes,),
    events.Response: (failover.on_response, dispatch.on_response),
    events.Recheck: (failover.on_recheck,),
    events.Preparation: (dispatch.on_preparation,),
    events.ChecksRan: (checks.on_checks_ran,),
    events.Compacted: (briefing.on_compacted,),
    events.Delegation: (dispatch.on_delegation,),
    events.Lull: (status_line.redraw,),
    events.ToolCall: (tools.on_call,),
    events.ToolResult: (tools.on_result, signals.on_result, briefing.on_result),
    events.Yielded: (endings.on_yielded,),
    events.Note: (tools.on_note,),
    events.Idle: (requests.on_rest, plans.end_wait, failover.on_idle, status_line.on_idle),
    events.End: (requests.on_rest, startup.on_end),
    events.Failed: (_on_failed,),
}

#: What stands in for a handler that fails, where doing nothing would let money be spent unchecked.
_ON_FAILURE: Mapping[Handler, Handler] = {
    requests.on_request: requests.on_failure,
    requests.on_side_request: requests.on_failure,
    dispatch.on_delegation: dispatch.on_failure,
}


class Plugin:
    """The sidecar of one omp process. `commands` are the handlers of slash commands."""

    def __init__(
        self, clock: Callable[[], float], open_store: OpenStore, commands: Handlers
    ) -> None:
        self._host = HostState(clock, open_store, self._models_at_work)
        self._threads: dict[str, AgentThread] = {}
        self._handlers = {**_HANDLERS, **commands}

    def handle(self, session: str, event: events.Event) -> list[Effect]:
        """Return what omp should do about an event of one of its sessions."""
        host = self._host
        if isinstance(event, events.Open):
            self._threads[session] = self._open(session, event)
        elif isinstance(event, events.Facts):
            host.facts = event
            host.models = host.models if event.models is None else event.models
        thread = self._threads.get(session)
        if thread is None:
            return []
        host.effects = []
        for handler in self._handlers.get(type(event), ()):
            try:
                handler(thread, event)
            except Exception as error:
                _report_failure(thread, event, error)
                if handler in _ON_FAILURE:
                    _ON_FAILURE[handler](thread, event)
        while host.ledger_warnings:
            thread.main.warn(host.ledger_warnings.pop(0))
        if isinstance(event, events.End):
            del self._threads[session]
        return host.effects

    def close(self) -> None:
        """Close the ledger."""
        self._host.close()

    def _open(self, session: str, event: events.Open) -> AgentThread:
        if parent := self._threads.get(event.parent or ""):
            main = parent.main
        else:
            paths = Paths(event.cwd, event.agent_dir, event.agent_db)
            main = MainSession(self._host, paths, event.memory or events.Memory())
        return AgentThread(session, main, self._threads, event.cwd, parent, event.agent or "main")

    def _models_at_work(self) -> Iterator[str]:
        for thread in self._threads.values():
            if thread.parent and thread.running and thread.model:
                yield thread.model


def _report_failure(thread: AgentThread, event: events.Event, error: Exception) -> None:
    if isinstance(error, UserError):
        thread.main.warn_once(error.notice)
        return
    name = type(event).__name__.lower()
    logging.getLogger(__name__).error("while handling %s", name, exc_info=error)
    notice = Notice("picking.internal", event=name, error=error)
    _warn_of(thread, notice, starting=isinstance(event, events.Start))


def _warn_of(thread: AgentThread, notice: Notice, *, starting: bool) -> None:
    main = thread.main
    if starting and not thread.parent:
        main.emit(Notify(main.voice.say("picking.autoselect_failed", error=notice), "warning"))
    else:
        main.warn_once(notice)
