"""`opsx pick` and `opsx why`."""

import functools
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import attrs
import click

from opsx_host import picking
from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.cli._sources import Sources
from opsx_host.picking import Pick, Picker, Selection
from opsx_render import Contest, Notice, choices_text

_FILE = click.Path(dir_okay=False, path_type=Path)
usage_option = click.option("--usage", type=_FILE, help="Output of `omp usage --json`.")


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that name models and usage, and pass them on as `sources`."""

    @click.option("--provider", multiple=True, help="Use this provider's models. Repeatable.")
    @click.option("--models", type=_FILE, help="Output of `omp models --json`, or models.json.")
    @usage_option
    @functools.wraps(command)
    def run(
        provider: Sequence[str], models: Path | None, usage: Path | None, **rest: object
    ) -> None:
        command(sources=Sources(provider, models, usage), **rest)

    return run


china_option = click.option("--china", is_flag=True, help="Leave out the GPT and Claude families.")


@click.command()
@click.argument("selectors", nargs=-1, metavar="[[ROLES:]SELECTOR]...")
@china_option
@source_options
@json_option
@with_console
def pick(
    console: Console, selectors: Sequence[str], china: bool, sources: Sources, as_json: bool
) -> None:
    """Show which model each role and agent would get."""
    picker, problems = open_picker(console, sources, selectors, china=china)
    selection = picking.select_all(picker)
    problems += filter(None, [*selection.warnings, picking.metered_notice(picker, selection.seats)])
    warnings = console.warn(problems)
    if as_json:
        ladder = list(map(_pick_data, picker.ladder()))
        console.print_json({**selection_data(selection), "ladder": ladder, "warnings": warnings})
    else:
        roles = [
            picking.model_seat(picker, f"@{role}", pick.model if pick else None)
            for role, pick in selection.roles.items()
            if picker.role_tier(role)
        ]
        click.echo(
            choices_text(console.voice, picking.overview(picker, selection, "picked", roles))
        )
        if len(rungs := picker.ladder()) > 1:
            console.say("ladder.line", models=" → ".join(rung.model for rung in rungs))
    raise SystemExit(0 if selection.seats else 1)


@click.command()
@click.argument("model", required=False)
@click.option("--selector", multiple=True, help="Narrow the pool, as `opsx pick` does.")
@china_option
@source_options
@json_option
@with_console
def why(
    console: Console,
    model: str | None,
    selector: Sequence[str],
    china: bool,
    sources: Sources,
    as_json: bool,
) -> None:
    """Show each ranking, and the filter or key on which each model lost."""
    picker, problems = open_picker(console, sources, selector, china=china)
    warnings = console.warn(problems)
    if as_json:
        ladder = attrs.asdict(picker.by_cost) if picker.by_cost else None
        _print_contests(picking.explain(picker, model), {"ladder": ladder, "warnings": warnings})
    else:
        click.echo(picking.explanation_text(console.voice, picker, model))


def _print_contests(contests: Sequence[Contest], rest: dict[str, object]) -> None:
    """Print JSON one contest at a time, because each lists every model."""
    indent = 2 if sys.stdout.isatty() else None
    fields = functools.partial(attrs.asdict, recurse=False)
    sys.stdout.write('{"contests": [')
    for number, contest in enumerate(contests):
        if number:
            sys.stdout.write(", ")
        sys.stdout.write(json.dumps(contest, default=fields, indent=indent))
    click.echo("], " + json.dumps(rest).removeprefix("{"))


def open_picker(
    console: Console, sources: Sources, words: Sequence[str] = (), *, china: bool = False
) -> tuple[Picker, list[Notice | str]]:
    """Return a picker under a constraint's words, and what is wrong with its inputs."""
    available, notices = sources.available(console.paths)
    settings = console.settings = available.settings
    available = console.with_records(available)
    problems: list[Notice | str] = list(notices)
    problems += (picking.diagnostic_text(console.voice, it) for it in settings.loaded.diagnostics)
    problems += filter(None, [settings.snapshot_problem])
    if china:
        words = [*words, "--china"]
    picker = picking.constrain(available, " ".join(words)) if words else Picker(available)
    return picker, problems


def selection_data(selection: Selection) -> dict[str, object]:
    """Give the picks as the public JSON has them."""
    return {
        "roles": {role: _pick_data(pick) for role, pick in selection.roles.items()},
        "agents": {agent: _pick_data(pick) for agent, pick in selection.agents.items()},
    }


def _pick_data(pick: Pick | None) -> dict[str, str | None] | None:
    if pick is None:
        return None
    return {
        "model": pick.model,
        "tier": pick.candidate.tier,
        "billing": pick.candidate.billing,
        "effort": pick.effort,
        "reason": pick.reason,
    }


COMMANDS = (pick, why)
