"""`opsx report`."""

from datetime import date

import click

from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.errors import Misuse
from opsx_host.ledger import Scope, parse_since


@click.command()
@click.option(
    "--output", "-o", metavar="FILE", required=True, help="The page to write, or - for stdout."
)
@click.option("--change", metavar="NAME", help="Only this change.")
@click.option("--since", metavar="DAY", help="From this day on: 2026-12-01, today, 7d or 2w.")
@click.option("--all", "everywhere", is_flag=True, help="Every project, not only this one.")
@json_option
@with_console
def report(
    console: Console,
    output: str,
    change: str | None,
    since: str | None,
    everywhere: bool,
    as_json: bool,
) -> None:
    """Write spend, budgets and reviews as one self-contained HTML page."""
    from opsx_host.workflow.insight import page_of, page_path, save_page
    from opsx_render.report import page_html

    if as_json and output == "-":
        raise Misuse("report.one_output")
    first = None if since is None else parse_since(since, date.today())
    path = None if output == "-" else page_path(output, console.places)
    bench = console.bench
    scope = Scope(project=None if everywhere else bench.project_id, item=change, since=first)
    page = page_of(bench, scope)
    html = page_html(console.voice, page)
    if path:
        save_page(path, html)
    warnings = console.warn(
        [*page.warnings, *([] if page.days else [console.voice.say("costs.nothing")])]
    )
    if not path:
        click.echo(html.encode(), nl=False)
    elif as_json:
        console.print_json({"file": str(path), "warnings": warnings})
    else:
        console.say("report.written", file=path)


COMMANDS = (report,)
