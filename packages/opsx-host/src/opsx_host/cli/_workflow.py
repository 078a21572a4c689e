"""`opsx status`, `opsx budget`, `opsx attention` and `opsx pack`."""

import attrs
import click

from opsx_host import workflow
from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.errors import UsageError
from opsx_render import multiline
from opsx_render import status as render


@click.command()
@json_option
@with_console
def status(console: Console, as_json: bool) -> None:
    """Show each change's tasks, review loops and spend."""
    changes = workflow.project_status(console.workspace)
    if as_json:
        console.print_json({"changes": [render.status_json(change) for change in changes]})
    elif console.workspace.project:
        click.echo(render.status_text(console.voice, changes))
    else:
        console.say("workflow.no_project")


@click.command()
@click.argument("action", type=click.Choice(["set", "raise"]), required=False)
@click.option("--change", metavar="C", help="Needed if several changes could be meant.")
@click.option("--usd", metavar="N", help="Billed US dollars, or off.")
@click.option("--tokens", metavar="N", help="Tokens, such as 20M, or off.")
@json_option
@with_console
def budget(
    console: Console,
    action: str | None,
    change: str | None,
    usd: str | None,
    tokens: str | None,
    as_json: bool,
) -> None:
    """Show the caps. `set` replaces one, and `raise` adds to it."""
    if action:
        item = workflow.known_item(console.workspace, change, raising=action == "raise")
        rows = [workflow.move_cap(console.workspace, item, usd, tokens, adding=action == "raise")]
    elif usd is not None or tokens is not None:
        raise UsageError("workflow.stray_amount")
    else:
        rows = workflow.budget_rows(console.workspace, change)
    if as_json:
        console.print_json({"budgets": [render.budget_json(row) for row in rows]})
    else:
        click.echo(render.budget_text(console.voice, rows))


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
        click.echo(render.attention_text(console.voice, rows))


@attention.command()
@click.argument("id")
@json_option
@with_console
def resolve(console: Console, id: str, as_json: bool) -> None:
    """Close an item. For a review loop, this resets its count and the cascade."""
    row = workflow.resolve_attention(console.workspace, id)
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
        click.echo(multiline("\n\n".join(part.rstrip("\n") for part in parts.values())))


COMMANDS = (status, budget, attention, pack)
