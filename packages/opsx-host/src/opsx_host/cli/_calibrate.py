"""`opsx calibrate`."""

from datetime import date

import click

from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.ledger import Scope, parse_since


@click.command()
@click.option("--since", metavar="DAY", help="From this day on: 2026-12-01, today, 7d or 2w.")
@click.option("--all", "everywhere", is_flag=True, help="Every project, not only this one.")
@json_option
@with_console
def calibrate(console: Console, since: str | None, everywhere: bool, as_json: bool) -> None:
    """Compare models by past reviews, and propose routing where the evidence supports it."""
    from opsx_host.workflow.insight import calibration_of
    from opsx_render.calibration import calibration_json, calibration_text

    first = None if since is None else parse_since(since, date.today())
    bench = console.bench
    scope = Scope(project=None if everywhere else bench.project_id, since=first)
    found = calibration_of(bench.store, scope, bench.config)
    if as_json:
        console.print_json({**calibration_json(found), "warnings": console.warn(found.warnings)})
    else:
        click.echo(calibration_text(console.voice, found))
        console.warn(found.warnings)


COMMANDS = (calibrate,)
