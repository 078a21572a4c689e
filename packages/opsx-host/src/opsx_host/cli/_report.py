"""`opsx report`."""

import click

from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.cli._scope import all_option, change_option, scope_of, since_option
from opsx_host.errors import UsageError
from opsx_host.workflow import named_scope


@click.command()
@click.option(
    "--output", "-o", metavar="FILE", required=True, help="The page to write, or - for stdout."
)
@change_option
@since_option
@all_option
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
    from opsx_host.reports.page import page_of
    from opsx_host.reports.page_file import page_path, save_page
    from opsx_render.efficiency import efficiency_json
    from opsx_render.report import page_html

    if as_json and output == "-":
        raise UsageError("report.one_output")
    scope = scope_of(console, since, everywhere, change)
    path = None if output == "-" else page_path(output, console.paths)
    page = page_of(console.workspace, named_scope(console.workspace, scope))
    html = page_html(console.voice, page)
    if path:
        save_page(path, html)
    warnings = console.warn(
        [*page.warnings, *([] if page.days else [console.voice.say("costs.nothing")])]
    )
    if not path:
        click.echo(html.encode(), nl=False)
    elif as_json:
        efficiency = efficiency_json(page.efficiency)
        console.print_json({"file": str(path), "efficiency": efficiency, "warnings": warnings})
    else:
        console.say("report.written", file=path)


COMMANDS = (report,)
