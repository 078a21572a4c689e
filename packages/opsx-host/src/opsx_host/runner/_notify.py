"""Tells the command of `run.notify` of each ending and wait."""

import json
import shlex
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from opsx_host.checks import Command, Stopped, run_command
from opsx_host.errors import Notice, UserError
from opsx_host.runner._types import Ending
from opsx_routing.budget import NANO

_PATIENCE_SECONDS = 30


def ending_json(ending: Ending) -> dict[str, object]:
    """Give an ending as the public JSON has it."""
    return {
        "name": ending.name,
        "outcome": ending.outcome,
        "branch": ending.branch,
        "commit": ending.commit,
        "billed_usd": ending.billed / NANO,
        "message": ending.message,
    }


class Notifier:
    """Sends events in order from a thread of its own, so that a slow command holds up no work."""

    def __init__(
        self,
        command: str | None,
        cwd: Path,
        stop: threading.Event,
        on_failure: Callable[[str, Notice], None],
    ) -> None:
        self._command, self._cwd, self._stop, self._on_failure = command, cwd, stop, on_failure
        self._sender = ThreadPoolExecutor(1)

    def ended(self, ending: Ending) -> None:
        """Announce an ending."""
        self._sender.submit(self._send, ending.name, {"event": "ended", **ending_json(ending)})

    def waiting(self, name: str, until: float, message: str) -> None:
        """Announce a wait for quota."""
        time = datetime.fromtimestamp(until, UTC).isoformat(timespec="seconds")
        event = {"event": "waiting", "name": name, "until": time, "message": message}
        self._sender.submit(self._send, name, event)

    def close(self) -> None:
        """Wait until every event is sent. A run that was interrupted sends no more."""
        self._sender.shutdown()

    def _send(self, name: str, event: Mapping[str, object]) -> None:
        if not self._command or self._stop.is_set():
            return
        data, command = shlex.quote(json.dumps(event)), shlex.quote(self._command)
        piped = Command(f"printf '%s\\n' {data} | /bin/sh -c {command}", _PATIENCE_SECONDS)
        try:
            result = run_command(piped, self._cwd)
        except Stopped:
            return
        except UserError as error:
            self._on_failure(name, Notice("queue.notify_failed", output=error.fields["reason"]))
            return
        if result.status == "timed_out":
            self._on_failure(name, Notice("queue.notify_slow", seconds=_PATIENCE_SECONDS))
        elif result.status == "failed":
            output = result.output.strip()[-300:]
            self._on_failure(name, Notice("queue.notify_failed", output=output))
