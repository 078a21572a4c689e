"""`opsx cost`."""

import json
import os
from contextlib import closing
from datetime import date
from typing import get_args

import click

from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.errors import Misuse
from opsx_host.ledger import Dimension, Scope, cost_report, open_ledger, parse_since, project_id
from opsx_render.costs import cost_csv, cost_json, cost_table, cost_warnings


@click.command()
@click.option(
    "--by",
    type=click.Choice(get_args(Dimension), case_sensitive=False),
    default="change",
    show_default=True,
    help="What each row sums.",
)
@click.option("--change", metavar="NAME", help="Only this change.")
@click.option("--since", metavar="DAY", help="From this day on: 2026-12-01, today, 7d or 2w.")
@click.option("--all", "everywhere", is_flag=True, help="Every project, not only this one.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
@with_console
def cost(
    console: Console,
    by: Dimension,
    change: str | None,
    since: str | None,
    everywhere: bool,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Show what this project has spent."""
    if as_csv and as_json:
        raise Misuse("costs.one_format")
    scope = Scope(
        project=None if everywhere else project_id(console.places.cwd),
        item=change,
        since=None if since is None else parse_since(since, date.today()),
    )
    with closing(open_ledger(console.places, os.environ)) as ledger:
        report = cost_report(ledger, scope, by)
    if as_json:
        warnings = console.warn(cost_warnings(report))
        # Python indents JSON at a quarter of the speed, and no one reads so many rows by eye.
        indent = 2 if len(report.rows) < 1000 else None
        click.echo(json.dumps({**cost_json(report), "warnings": warnings}, indent=indent))
    else:
        click.echo(cost_csv(report) if as_csv else cost_table(console.voice, report), nl=not as_csv)
        console.warn(cost_warnings(report))


COMMANDS = (cost,)
