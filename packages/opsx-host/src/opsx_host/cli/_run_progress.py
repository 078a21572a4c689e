"""Shows a run as it goes, and passes its endings and waits to `run.notify`."""

import sys
import threading
from datetime import datetime
from typing import TYPE_CHECKING

import click

from opsx_host.cli._console import Console
from opsx_host.picking import reset_time
from opsx_render import Notice, plain

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

    from opsx_host.runner import Ending


class RunProgress:
    """A live line for each running change on a terminal, and elsewhere a line for each step."""

    def __init__(self, console: Console, stop: threading.Event, *, err: bool) -> None:
        from opsx_host.runner import Notifier

        self._voice, self._err = console.voice, err
        command = console.settings.config.run.notify
        self._notifier = Notifier(command, console.paths.cwd, stop, self._notify_failed)
        self._live = _live_display(err=err)
        self._lines: dict[str, TaskID] = {}

    def step(self, name: str, text: str) -> None:
        """Show what a change is doing now."""
        if not self._live:
            self._print(name, text)
            return
        if name not in self._lines:
            self._lines[name] = self._live.add_task("")
        self._live.update(self._lines[name], description=plain(f"{name}: {text}"))

    def warning(self, name: str, text: str) -> None:
        """Print a line that stays."""
        self._print(name, f"{self._voice.symbol('warning')} {text}")

    def waiting(self, name: str, until: float) -> None:
        """Show and announce a wait for quota."""
        text = self._voice.say("queue.waiting", time=reset_time(until))
        self.step(name, text)
        self._notifier.waiting(name, until, text)

    def ended(self, ending: "Ending") -> None:
        """Show and announce an ending."""
        if self._live and ending.name in self._lines:
            self._live.remove_task(self._lines.pop(ending.name))
        self._print(ending.name, self._voice.say(f"queue.outcome_{ending.outcome}"))
        self._notifier.ended(ending)

    def close(self) -> None:
        """Send the last notifications, and give the terminal back."""
        self._notifier.close()
        if self._live:
            self._live.stop()

    def _notify_failed(self, name: str, why: Notice) -> None:
        self.warning(name, self._voice.tell(why))

    def _print(self, name: str, text: str) -> None:
        line = plain(f"{datetime.now():%H:%M:%S} {name}: {text}")
        if self._live:
            self._live.console.out(line, highlight=False)
        else:
            click.echo(line, err=self._err)


def _live_display(*, err: bool) -> "Progress | None":
    if not (sys.stderr if err else sys.stdout).isatty():
        return None
    import rich.console
    from rich import progress

    terminal = rich.console.Console(stderr=err)
    if not terminal.is_interactive:
        return None
    live = progress.Progress(
        progress.SpinnerColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=terminal,
        transient=True,
        refresh_per_second=4,
    )
    live.start()
    return live
