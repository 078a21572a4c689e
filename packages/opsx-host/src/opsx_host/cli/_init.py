"""`opsx init`."""

import sys
from pathlib import Path

import attrs
import click

from opsx_host.cli._console import Console, with_console
from opsx_host.errors import UserError
from opsx_host.install import project_setup
from opsx_host.openspec import find_project
from opsx_host.picking import Settings, diagnostic_text
from opsx_host.workflow import require_user


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@with_console
def init(console: Console, yes: bool) -> None:
    """Set this project up: OpenSpec if it is missing, and checks in .omp/opsx.yml."""
    require_user()
    root = project_setup.project_root(console.paths.cwd)
    path = root / ".omp" / "opsx.yml"
    needs_openspec = find_project(root) is None
    if needs_openspec:
        project_setup.require_openspec()
    commands = _show_checks(console, root, path)
    if needs_openspec:
        console.say("init.will_create", root=root)
    elif not commands:
        console.say("init.unchanged")
        return
    if not yes:
        _confirm(console)
    if needs_openspec:
        project_setup.create_openspec(root)
        console.say("init.created", root=root)
    if commands:
        project_setup.write_checks(path, commands)
        console.say("init.written", path=path)


def _show_checks(console: Console, root: Path, path: Path) -> list[str]:
    """Return the checks to add, having shown them or said why there are none."""
    loaded = Settings.load(attrs.evolve(console.paths, cwd=root)).loaded
    if loaded.checks_unreadable:
        console.warn(diagnostic_text(console.voice, it) for it in loaded.diagnostics)
        raise UserError("init.unreadable")
    if loaded.config.checks or project_setup.has_checks_key(path):
        console.say("init.kept")
        return []
    commands = project_setup.propose_checks(root)
    console.say("init.will_write" if commands else "init.by_hand", path=path)
    entries = [f"  - {command}" for command in commands or ["./run-tests.sh"]]
    console.echo("\n".join(["", "checks:", *entries, ""]))
    return commands


def _confirm(console: Console) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise UserError("init.no_terminal")
    if not click.confirm(console.voice.say("init.ask")):
        raise UserError("init.unchanged")


COMMANDS = (init,)
