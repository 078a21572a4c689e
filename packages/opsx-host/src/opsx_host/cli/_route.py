"""`opsx route`."""

import json
import sys

import attrs
import click

from opsx_host import picking
from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.cli._pick import open_picker, selection_data, source_options
from opsx_host.cli._sources import Sources
from opsx_host.errors import UsageError
from opsx_host.picking import AvailableModels, Picker, Selection, Steering
from opsx_render import Notice
from opsx_render.route import Destination, Route, route_text
from opsx_routing import CONFIDENCE_FLOOR, classify
from opsx_routing.cards import request_of

_MOST_MEGABYTES = 16


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="PROMPT")
@source_options
@json_option
@with_console
def route(console: Console, words: tuple[str, ...], sources: Sources, as_json: bool) -> None:
    """Show a prompt's difficulty and the targets that follow. With `-`, read it from stdin."""
    prompt = _piped() if words == ("-",) else " ".join(words)
    if not prompt.strip():
        raise UsageError("route.empty")
    difficulty = classify(request_of(prompt))
    unsteered, problems = open_picker(console, sources)
    conditions = attrs.evolve(unsteered.available.conditions, steering=Steering(difficulty.band))
    picker = Picker(AvailableModels(console.settings, conditions))
    selection, enabled = picking.select_all(picker), picker.config.difficulty_routing.enabled
    problems += filter(None, [*selection.warnings, picking.metered_notice(picker, selection.seats)])
    if not enabled:
        problems.append(Notice("route.off"))
    warnings = console.warn(problems)
    facts, destinations = attrs.asdict(difficulty), _destinations(picker, selection)
    if as_json:
        console.print_json(
            {
                **facts,
                "enabled": enabled,
                "targets": {row.seat: row.target for row in destinations},
                **selection_data(selection),
                "warnings": warnings,
            }
        )
    else:
        doubtful = difficulty.confidence < CONFIDENCE_FLOOR
        shown = Route(**facts, doubtful=doubtful, destinations=destinations)
        click.echo(route_text(console.voice, shown))


def _destinations(picker: Picker, selection: Selection) -> list[Destination]:
    rows = [
        Destination(f"@{role}", ranking.tier, pick.model if pick else None)
        for role, pick in selection.roles.items()
        if (ranking := picker.role_ranking(role))
    ]
    for agent, pick in selection.agents.items():
        target = None if pick and pick.source != "auto" else picker.agent_ranking(agent).tier
        rows.append(Destination(agent, target, pick.spec if pick else None))
    return rows


def _piped() -> str:
    most = _MOST_MEGABYTES << 20
    content = sys.stdin.buffer.read(most + 1)
    if len(content) > most:
        raise UsageError("route.too_long", limit=_MOST_MEGABYTES)
    return content.decode(json.detect_encoding(content), "replace")


COMMANDS = (route,)
