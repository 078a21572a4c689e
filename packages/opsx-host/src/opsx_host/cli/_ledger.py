"""`opsx ledger`."""

import io
import os
import sys
from contextlib import closing
from pathlib import Path

import attrs
import click

from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.errors import UserError
from opsx_host.ledger import Scope, open_ledger, project_id
from opsx_host.workflow import require_user
from opsx_render import Notice


@click.group()
def ledger() -> None:
    """Move events between ledgers."""


@ledger.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True), default="-")
@click.option("--here", is_flag=True, help="Only this project, not every one.")
@json_option
@with_console
def export(console: Console, file: str, here: bool, as_json: bool) -> None:
    """Write every event as JSON lines, to a new FILE or to stdout."""
    from opsx_host.ledger.transfer import export_events

    scope = Scope(project=project_id(console.paths.cwd) if here else None)
    with closing(open_ledger(console.paths, os.environ)) as store:
        if store.waiting:
            console.warn([Notice("ledger.waiting", events=store.waiting)])
        if file == "-":
            export_events(store, scope, sys.stdout)
            console.warn(store.unreadable.values())
            return
        try:
            with Path(file).open("x", encoding="utf-8", newline="\n") as out:
                events = export_events(store, scope, out)
        except FileExistsError:
            raise UserError("ledger.exists", file=file) from None
    console.warn(store.unreadable.values())
    if as_json:
        console.print_json({"file": file, "events": events})
    else:
        console.say("ledger.exported", file=file, events=events)


@ledger.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--partial", is_flag=True, help="Accept an export that was cut short or filtered.")
@json_option
@with_console
def import_(console: Console, file: io.RawIOBase, partial: bool, as_json: bool) -> None:
    """Add the events of an export (- for stdin). Those that the ledger has are skipped."""
    from opsx_host.ledger.transfer import import_events

    # An export can hold caps and resolutions.
    require_user()
    name = getattr(file, "name", "<stdin>")
    with closing(open_ledger(console.paths, os.environ)) as store:
        done = attrs.asdict(import_events(store, io.BufferedReader(file), name, partial=partial))
    if as_json:
        console.print_json(done)
    else:
        console.say("ledger.imported", **done)


@ledger.command()
@json_option
@with_console
def deliver(console: Console, as_json: bool) -> None:
    """Put events that wait for another OPSX_LEDGER_URL, such as a mistyped one, in this ledger."""
    with closing(open_ledger(console.paths, os.environ)) as store:
        events = sum(buffer.deliver(store) for buffer in store.other_buffers())
    if as_json:
        console.print_json({"events": events})
    else:
        console.say("ledger.delivered", events=events)


COMMANDS = (ledger,)
