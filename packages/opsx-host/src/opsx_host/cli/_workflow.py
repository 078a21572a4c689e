"""`opsx status`, `opsx budget`, `opsx attention` and `opsx pack`."""

import attrs
import click

from opsx_host import workflow
from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.errors import UsageError
from opsx_host.ledger import WorkItem
from opsx_render import multiline
from opsx_render import status as render
from opsx_render.prompts import prompt


@click.command()
@json_option
@with_console
def status(console: Console, as_json: bool) -> None:
    """Show each change's tasks, review loops and spend."""
    changes = workflow.project_status(console.workspace)
    if as_json:
        console.print_json({"changes": [render.status_json(change) for change in changes]})
    elif console.workspace.project:
        active = console.item.change if console.item else None
        console.echo(render.status_text(console.voice, changes, active))
    else:
        console.say("workflow.no_project")


@click.command()
@click.argument("action", metavar="[set|raise]", required=False, type=str.lower)
@click.argument("amount", metavar="[USD]", required=False)
@click.option("--change", metavar="C", help="Needed if several changes could be meant.")
@click.option("--usd", metavar="N", help="Billed US dollars, or off.")
@click.option("--tokens", metavar="N", help="Tokens, such as 20M, or off.")
@json_option
@with_console
def budget(
    console: Console,
    action: str | None,
    amount: str | None,
    change: str | None,
    usd: str | None,
    tokens: str | None,
    as_json: bool,
) -> None:
    """Show the caps. `set` replaces one, and `raise` adds to it."""
    workspace, was = console.workspace, None
    if action not in (None, "set", "raise") or (not action and (usd, tokens) != (None, None)):
        raise UsageError("workflow.stray_amount")
    # `--tokens 500 000` must not become a cap of no dollars.
    if amount and (usd or tokens):
        raise click.UsageError(f"Got unexpected extra argument ({amount})")
    if action:
        item = _meant_item(console, change, raising=action == "raise")
        was = workflow.budget_row(workspace, item).state
        rows = [workflow.move_cap(workspace, item, amount or usd, tokens, adding=action == "raise")]
    elif change or console.item:
        rows = [workflow.budget_row(workspace, _meant_item(console, change))]
    else:
        rows = workflow.budget_rows(workspace)
    if as_json:
        console.print_json({"budgets": [render.budget_json(row) for row in rows]})
        return
    console.echo(render.budget_text(console.voice, rows))
    if console.item and was in ("paused", "reserve") and rows[0].state in ("open", "warning"):
        console.say("workflow.go_on")


def _meant_item(console: Console, name: str | None, *, raising: bool = False) -> WorkItem:
    if console.item and name in (None, console.item.name, console.item.change):
        return console.item
    return workflow.known_item(console.workspace, name, raising=raising)


@click.group(invoke_without_command=True)
@json_option
@with_console
def attention(console: Console, as_json: bool) -> None:
    """List what has stopped or leaks money."""
    if click.get_current_context().invoked_subcommand:
        return
    rows = workflow.attention_items(console.workspace)
    if as_json:
        console.print_json({"items": [attrs.asdict(row) for row in rows]})
    else:
        console.echo(render.attention_text(console.voice, rows))


@attention.command()
@click.argument("id")
@json_option
@with_console
def resolve(console: Console, id: str, as_json: bool) -> None:
    """Close an item. For a review loop, this resets its count and the cascade."""
    row = workflow.resolve_attention(console.workspace, id)
    console.tell_model(prompt("resolved", message=row.message))
    if as_json:
        console.print_json({"resolved": attrs.asdict(row)})
    else:
        console.say("workflow.resolved", id=row.id)


@click.command()
@click.argument("name", metavar="CHANGE")
@click.option("--resume", is_flag=True, help="Add the live findings, open tasks and the trail.")
@json_option
@with_console
def pack(console: Console, name: str, resume: bool, as_json: bool) -> None:
    """Print the context pack that a change's agents get."""
    change = console.workspace.require_change(name)
    parts = {"pack": console.workspace.pack(change)}
    if resume:
        parts["resume"] = workflow.resume_text(console.workspace, change)
    if as_json:
        console.print_json({"change": name, **parts})
    else:
        console.echo(multiline("\n\n".join(part.rstrip("\n") for part in parts.values())))


COMMANDS = (status, budget, attention, pack)
