"""`opsx batch`. Each command imports `opsx_host.batch` itself, so other commands start sooner."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.cli._sources import Sources
from opsx_host.errors import UsageError, UserError
from opsx_host.picking import diagnostic_text
from opsx_render import Notice, plain
from opsx_routing import EFFORTS, Effort

if TYPE_CHECKING:
    from opsx_host.batch import Batch, BatchStatus, Poller

_EFFORTS = EFFORTS[EFFORTS.index("low") :]
_SHOWN_CLOSED = 5

wait_option = click.option("--wait", is_flag=True, help="Wait until the batches have ended.")


@click.group("batch")
def group() -> None:
    """Send work that can wait to Anthropic's or OpenAI's batch API, at half price."""


@group.command()
@click.argument("names", metavar="[CHANGE]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Review every change that awaits a review.")
@click.option("--prompts", type=click.File("rb"), help="Send a JSONL file of prompts instead.")
@click.option("--change", metavar="C", help="The change whose budget pays for the prompts.")
@click.option("--provider", type=click.Choice(["anthropic", "openai"], case_sensitive=False))
@click.option("--model", metavar="ID", help="By default the critic's, or the default role's.")
@click.option("--effort", type=click.Choice(_EFFORTS, case_sensitive=False))
@click.option(
    "--max-tokens",
    type=click.IntRange(16, 10**6),
    metavar="N",
    help="Most output tokens for each request.",
)
@click.option("--price", metavar="IN/OUT", help="List prices, in USD per million tokens.")
@click.option("--again", is_flag=True, help="Pay for work that was submitted before.")
@click.option("--dry-run", is_flag=True, help="Show the estimate and send nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@json_option
@with_console
def submit(
    console: Console,
    names: tuple[str, ...],
    every: bool,
    prompts: BinaryIO | None,
    change: str | None,
    provider: str | None,
    model: str | None,
    effort: Effort | None,
    max_tokens: int | None,
    price: str | None,
    again: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Estimate proposal reviews or a file of prompts, ask, and send them."""
    from opsx_host import batch
    from opsx_render import batch as render

    if sum(map(bool, (names, every, prompts))) != 1 or (change and not prompts):
        raise UsageError("batch.what_to_submit")
    vendor = batch.providers(os.environ)[batch.provider_name(provider, model, os.environ)]
    available, _ = Sources([vendor.name]).available(console.paths)
    # A cap that cannot be read is not the cap that the user expects.
    diagnostics = available.settings.loaded.diagnostics
    warnings = console.warn(diagnostic_text(console.voice, it) for it in diagnostics)
    choice = batch.choose(
        available, vendor.name, review=not prompts, model=model, effort=effort, price=price
    )
    planner = batch.Planner(console.workspace, vendor, choice, max_tokens, again)
    if prompts:
        plan = planner.prompts(prompts, getattr(prompts, "name", "-"), change)
    else:
        plan = planner.reviews(names)
    warnings += console.warn(plan.estimate.warnings)
    click.echo(render.estimate_text(console.voice, plan.estimate), err=as_json)

    def tell(sent: "Batch | None") -> None:
        if as_json:
            data = render.estimate_json(plan.estimate)
            console.print_json({"id": sent and sent.id, **data, "warnings": warnings})
        elif sent:
            console.say("batch.submitted", id=sent.id)
        else:
            console.say("batch.dry_run")

    if dry_run:
        return tell(None)
    vendor.connect()
    if not yes:
        click.echo(console.voice.say("batch.ask"), nl=False, err=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes", "是"):
            raise UserError("batch.declined")
    return batch.submit(console.workspace, vendor, plan, tell)


@group.command()
@click.argument("ids", metavar="[BATCH]...", nargs=-1)
@wait_option
@json_option
@with_console
def status(console: Console, ids: tuple[str, ...], wait: bool, as_json: bool) -> None:
    """Show these batches, or else the outstanding ones and the last few."""
    from opsx_host import batch

    shown = _named(console, ids)
    if not ids:
        known = batch.batches(console.workspace)
        shown = [it for it in known if it.closed][-_SHOWN_CLOSED:]
        shown += [it for it in known if not it.closed]
    poller = _poller(console)
    seen = [batch.BatchStatus(it) if it.closed else poller.look(it) for it in shown]
    _show(console, _awaited(console, poller, seen) if wait else seen, as_json)


@group.command()
@click.argument("ids", metavar="[BATCH]...", nargs=-1)
@click.option("--output", "-o", type=click.Path(path_type=Path), help="Write results here.")
@wait_option
@json_option
@with_console
def collect(
    console: Console, ids: tuple[str, ...], output: Path | None, wait: bool, as_json: bool
) -> None:
    """Book and show the results of these batches, or else of the outstanding ones."""
    from opsx_host import batch
    from opsx_render import batch as render

    workspace, poller = console.workspace, _poller(console)
    wanted = _named(console, ids) or [it for it in batch.batches(workspace) if not it.closed]
    if not wanted:
        raise UserError("batch.nothing_to_collect")
    output = None if output == Path("-") else output
    if output:
        batch.check_output(output, [it.id for it in wanted])
    seen = [poller.look(it) for it in wanted]
    ready = _awaited(console, poller, seen) if wait else seen
    done, problems = batch.collect_each(poller, ready)
    outcomes = [outcome for _, outcome in done]
    warnings = console.warn([*(notice for it in outcomes for notice in it.notices), *problems])
    piped = not (output or as_json) and any(it.purpose == "prompts" for it in outcomes)
    if output and outcomes:
        batch.check_output(output, [it.batch for it in outcomes])
        batch.write_output(output, render.result_lines(outcomes))
    if as_json:
        collected = [render.outcome_json(it) for it in outcomes]
        console.print_json({"batches": collected, "warnings": warnings})
    elif piped:
        for line in render.result_lines([it for it in outcomes if it.purpose == "prompts"]):
            click.echo(line)
    for collected_batch, outcome in done:
        batch.close(workspace, collected_batch, outcome)
        if not as_json:
            click.echo(render.outcome_text(console.voice, outcome), err=piped)
    if problems or not any(it.succeeded for it in outcomes):
        raise SystemExit(1)


@group.command()
@click.argument("id", metavar="BATCH")
@click.option("--forget", is_flag=True, help="Only stop counting it here. It is not cancelled.")
@json_option
@with_console
def cancel(console: Console, id: str, forget: bool, as_json: bool) -> None:
    """Stop a batch. What has finished is still billed, and can be collected."""
    from opsx_host import batch

    found = batch.find(console.workspace, id)
    if found.collected:
        raise UserError("batch.already_collected", id=found.id)
    if forget:
        seen = batch.BatchStatus(batch.drop(console.workspace, found))
    else:
        seen = _poller(console).cancel(found)
    console.warn([Notice("batch.forgot" if forget else "batch.cancelled", id=seen.batch.id)])
    _show(console, [seen], as_json)


@group.command()
@click.argument("attempt")
@click.argument("id", metavar="BATCH")
@json_option
@with_console
def adopt(console: Console, attempt: str, id: str, as_json: bool) -> None:
    """Name the batch that an unconfirmed attempt created."""
    _show(console, [_poller(console).adopt(_named(console, [attempt])[0], id)], as_json)


def _named(console: Console, ids: Sequence[str]) -> list["Batch"]:
    from opsx_host.batch import find

    return list({it.id: it for it in (find(console.workspace, id) for id in ids)}.values())


def _poller(console: Console) -> "Poller":
    from opsx_host.batch import Poller, providers

    return Poller(console.workspace, providers(os.environ))


def _show(console: Console, seen: Sequence["BatchStatus"], as_json: bool) -> None:
    from opsx_render import batch as render

    rows = [it.row for it in seen]
    if not as_json:
        click.echo(render.rows_text(console.voice, rows))
    warnings = console.warn({console.voice.tell(it.problem): None for it in seen if it.problem})
    if as_json:
        console.print_json({"batches": [render.row_json(it) for it in rows], "warnings": warnings})
    if warnings:
        raise SystemExit(1)


def _awaited(
    console: Console, poller: "Poller", seen: Sequence["BatchStatus"]
) -> Sequence["BatchStatus"]:
    import rich.console
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=rich.console.Console(stderr=True)) as bar:
        tasks = {n: bar.add_task("") for n, it in enumerate(seen) if it.progress or it.problem}
        for latest in poller.watch(seen):
            for n, task in tasks.items():
                row = latest[n].row
                label = f"{plain(row.id)} {console.voice.say(f'batch.state_{row.state}')}"
                ended = row.succeeded + row.failed
                bar.update(task, description=label, total=row.requests, completed=ended)
    return latest


COMMANDS = (group,)
