"""`opsx install`, `opsx uninstall` and `opsx doctor`."""

from collections.abc import Iterator

import click

from opsx_catalog import read_models, read_usage
from opsx_host import install as installer
from opsx_host import omp
from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.cli._sources import ask_omp, available_of
from opsx_host.picking import Picker
from opsx_render import Check, checkup_text


@click.command()
@with_console
def install(console: Console) -> None:
    """Build the plugin and link it into omp. Run it again if opsx moves."""
    installer.install(console.paths, console.voice)
    console.say("doctor.installed", path=console.paths.plugin)


@click.command()
@with_console
def uninstall(console: Console) -> None:
    """Take the plugin out of omp. opsx.yml and the ledger stay."""
    removed = installer.uninstall(console.paths)
    console.say("doctor.uninstalled" if removed else "doctor.not_installed")


@click.command()
@json_option
@with_console
def doctor(console: Console, as_json: bool) -> None:
    """Check the set-up, and give the fix for each failure. Exits 1 if there is one."""
    checks = [*_check_host(console), *installer.local_checks(console.settings, None)]
    healthy = all(check.status != "fail" for check in checks)
    if as_json:
        tell = console.voice.tell
        found = [
            {
                "name": c.name,
                "status": c.status,
                "finding": tell(c.finding),
                "fix": c.fix and tell(c.fix),
            }
            for c in checks
        ]
        console.print_json({"ok": healthy, "checks": found})
    else:
        click.echo(checkup_text(console.voice, checks))
    raise SystemExit(0 if healthy else 1)


def _check_host(console: Console) -> Iterator[Check]:
    try:
        yield installer.check_omp(omp.run("--version"))
        yield installer.check_plugin(console.settings, linked=bool(installer.link_state()))
        models, reports = ask_omp("models", read_models), ask_omp("usage", read_usage)
        yield from installer.check_models(Picker(available_of(console.paths, models, reports)))
    except omp.OmpError as error:
        yield Check("omp", "fail", error.problem, error.fix)


COMMANDS = (install, uninstall, doctor)
