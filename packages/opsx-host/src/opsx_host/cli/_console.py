"""What every command shares: where it runs, its language, and how it prints."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import attrs
import click

from opsx_catalog import UsageReport, read_usage
from opsx_host.checks import Job, Outcome, run_job
from opsx_host.cli._sources import ask_omp
from opsx_host.ledger import LedgerError, WorkItem, open_ledger, project_id
from opsx_host.omp import OmpError
from opsx_host.paths import Paths
from opsx_host.picking import AvailableModels, Settings
from opsx_host.workflow import Workspace
from opsx_render import Notice, Voice
from opsx_render.secrets import mask


class Console:
    """One run of a command in a terminal."""

    #: In a session, the work item that it is on.
    item: WorkItem | None = None
    clock: Callable[[], float] = staticmethod(time.time)

    @cached_property
    def paths(self) -> Paths:
        """The files that omp would use here."""
        return Paths.outside_omp(Path.cwd(), os.environ)

    @cached_property
    def settings(self) -> Settings:
        """The configuration."""
        return Settings.load(self.paths)

    @cached_property
    def voice(self) -> Voice:
        """The user's language."""
        return Voice(self.settings.language)

    @cached_property
    def workspace(self) -> Workspace:
        """This project's ledger and changes."""
        cwd, store = self.paths.cwd, open_ledger(self.paths, os.environ)
        context = click.get_current_context()
        context.call_on_close(store.close)
        context.call_on_close(lambda: self.warn(store.unreadable.values()))
        loaded, id = self.settings.loaded, project_id(cwd)
        return Workspace(
            store, id, cwd, loaded.config, self.voice, self.clock, loaded.checks_unreadable
        )

    def usage_reports(self, problems: list[Notice | str]) -> Sequence[UsageReport]:
        """Ask omp for its usage reports. If it cannot say, add why to `problems`."""
        try:
            return ask_omp("usage", read_usage)
        except OmpError as error:
            problems.append(error.problem)
            return ()

    @property
    def has_ledger(self) -> bool:
        """Whether a ledger was there before this command."""
        return self.paths.ledger.exists() or bool(os.environ.get("OPSX_LEDGER_URL"))

    def with_records(self, available: AvailableModels) -> AvailableModels:
        """Build the models anew, with each coder's record if the ledger can be read."""
        from opsx_host.reports.records import coder_records

        conditions = available.conditions
        if self.has_ledger:
            with suppress(LedgerError):
                conditions = attrs.evolve(conditions, records=coder_records(self.workspace.store))
        return AvailableModels(available.settings, conditions)

    def run_checks(self, job: Job, name: str) -> Outcome | None:
        """Run a change's checks, naming each on stderr."""
        return run_job(
            job,
            lambda run: self.echo(
                self.voice.say("verify.running", item=name, run=mask(run)), err=True
            ),
        )

    def echo(self, text: str, *, err: bool = False) -> None:
        """Print a text."""
        click.echo(text, err=err)

    def tell_model(self, text: str) -> None:
        """Pass news to the session's model. A terminal has none."""

    def say(self, key: str, /, **fields: object) -> None:
        """Print a message."""
        self.echo(self.voice.say(key, **fields))

    def warn(self, warnings: Iterable[Notice | str]) -> list[str]:
        """Print warnings to stderr, and return their texts."""
        texts = [text if isinstance(text, str) else self.voice.tell(text) for text in warnings]
        for text in texts:
            self.echo(f"{self.voice.symbol('warning')} {text}", err=True)
        return texts

    def print_json(self, data: object) -> None:
        """Print data, alone on stdout. Indenting is several times slower, so only people get it."""
        self.echo(json.dumps(data, indent=2 if sys.stdout.isatty() else None))


with_console = click.make_pass_decorator(Console, ensure=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
