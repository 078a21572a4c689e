"""`opsx config`."""

import attrs
import click

import opsx_config
from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.picking import diagnostic_text


@click.group()
def config() -> None:
    """Check or show opsx.yml."""


@config.command()
@json_option
@with_console
def check(console: Console, as_json: bool) -> None:
    """List every problem in opsx.yml. Exits 1 if there is one."""
    loaded = console.settings.loaded
    if as_json:
        found = list(map(_diagnostic_json, loaded.diagnostics))
        console.print_json({"files": list(map(str, loaded.files)), "diagnostics": found})
    elif loaded.diagnostics:
        click.echo("\n".join(diagnostic_text(console.voice, it) for it in loaded.diagnostics))
    else:
        console.say(f"picking.config_{'ok' if loaded.files else 'none'}", files=loaded.files)
    raise SystemExit(1 if loaded.diagnostics else 0)


@config.command()
@json_option
@with_console
def show(console: Console, as_json: bool) -> None:
    """Print the effective configuration. It is JSON either way, which opsx.yml also accepts."""
    console.warn(diagnostic_text(console.voice, it) for it in console.settings.loaded.diagnostics)
    console.print_json(opsx_config.as_data(console.settings.config))


@config.command()
@json_option
@with_console
def schema(console: Console, as_json: bool) -> None:
    """Print a JSON Schema of opsx.yml, for editors."""
    console.print_json(opsx_config.json_schema())


def _diagnostic_json(diagnostic: opsx_config.Diagnostic) -> dict[str, object]:
    data = attrs.asdict(diagnostic, filter=attrs.filters.exclude("code", "fields"))
    return data | {"path": str(diagnostic.path)}


COMMANDS = (config,)
