"""The options that narrow a report, and the events that they cover."""

from datetime import date

import click

from opsx_host.cli._console import Console
from opsx_host.ledger import Scope, project_id
from opsx_host.reports import parse_period

change_option = click.option("--change", metavar="NAME", help="Only this change.")
since_option = click.option(
    "--since", metavar="DAY", help="From this day on: 2026-12-01, today, 7d or 2w."
)
until_option = click.option("--until", metavar="DAY", help="Up to and including this day.")
all_option = click.option(
    "--all", "everywhere", is_flag=True, help="Every project, not only this one."
)


def scope_of(
    console: Console,
    since: str | None,
    everywhere: bool,
    change: str | None = None,
    until: str | None = None,
) -> Scope:
    """Read the options, without opening the ledger."""
    first, last = parse_period(since, until, date.fromtimestamp(console.clock()))
    return Scope(
        project=None if everywhere else project_id(console.paths.cwd),
        item=change,
        since=first,
        until=last,
    )
