"""`opsx calibrate`."""

import attrs
import click

from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.cli._scope import all_option, scope_of, since_option


@click.command()
@since_option
@all_option
@json_option
@with_console
def calibrate(console: Console, since: str | None, everywhere: bool, as_json: bool) -> None:
    """Compare models by past reviews, and propose routing where the evidence supports it."""
    from opsx_host.reports.calibration import calibration_of, estimates_of
    from opsx_render.calibration import calibration_json, calibration_text
    from opsx_render.ladder import estimates_text

    scope, workspace = scope_of(console, since, everywhere), console.workspace
    found = calibration_of(workspace.store, scope, workspace.config)
    estimates = estimates_of(workspace.store, console.settings)
    if as_json:
        data = {**calibration_json(found), "estimates": list(map(attrs.asdict, estimates))}
        console.print_json({**data, "warnings": console.warn(found.warnings)})
    else:
        if estimates:
            click.echo(estimates_text(console.voice, estimates) + "\n")
        click.echo(calibration_text(console.voice, found))
        console.warn(found.warnings)


COMMANDS = (calibrate,)
