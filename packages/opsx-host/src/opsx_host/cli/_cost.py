"""`opsx cost`."""

from typing import get_args

import click

from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.cli._scope import all_option, change_option, scope_of, since_option, until_option
from opsx_host.errors import UsageError
from opsx_host.ledger import Dimension
from opsx_host.reports import cost_report
from opsx_host.workflow import named_scope
from opsx_render.costs import cost_csv, cost_json, cost_table, cost_warnings


@click.command()
@click.argument("shorthand", metavar="[BY]", required=False)
@click.option("--by", metavar="|".join(get_args(Dimension)), help="What each row sums.")
@change_option
@since_option
@until_option
@all_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
@with_console
def cost(
    console: Console,
    shorthand: str | None,
    by: str | None,
    change: str | None,
    since: str | None,
    until: str | None,
    everywhere: bool,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Show what this project has spent, by change unless told otherwise."""
    from opsx_host.reports.efficiency import efficiency_of
    from opsx_render.efficiency import efficiency_json, efficiency_lines

    if as_csv and as_json:
        raise UsageError("costs.one_format")
    by = (by or shorthand or "change").lower()
    dimension = next((known for known in get_args(Dimension) if known == by), None)
    if not dimension:
        raise UsageError("workflow.bad_dimension", text=by, known=get_args(Dimension))
    scope = scope_of(console, since, everywhere, change, until)
    workspace = console.workspace
    scope = named_scope(workspace, scope)
    report = cost_report(workspace.store, scope, dimension)
    if as_json:
        efficiency = efficiency_json(efficiency_of(workspace, scope))
        warnings = console.warn(cost_warnings(report))
        console.print_json({**cost_json(report), "efficiency": efficiency, "warnings": warnings})
        return
    if as_csv:
        console.echo(cost_csv(report).removesuffix("\n"))
    else:
        console.echo(cost_table(console.voice, report))
        if lines := efficiency_lines(console.voice, efficiency_of(workspace, scope)):
            console.echo("\n".join(["", *lines]))
    console.warn(cost_warnings(report))


COMMANDS = (cost,)
