"""`opsx run`. It imports `opsx_host.runner` itself, so other commands start sooner."""

import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import click

from opsx_host import checks, omp
from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.cli._run_preview import Preview
from opsx_host.cli._run_progress import RunProgress
from opsx_host.cli._until import read_deadline
from opsx_host.errors import UsageError
from opsx_host.picking import diagnostic_text
from opsx_render import Notice
from opsx_render.queue import endings_text

if TYPE_CHECKING:
    from opsx_host.runner import Ending

_MOST_JOBS = 64
_MOST_VALIDATED_IN_DRY_RUN = 20


@click.command()
@click.argument("names", metavar="[CHANGE]...", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Run every open change.")
@click.option("--request", metavar="TEXT", help="Propose a new change from this, and build it.")
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, _MOST_JOBS),
    default=1,
    metavar="N",
    help="How many changes to build at once.",
)
@click.option(
    "--until",
    default="12h",
    show_default=True,
    metavar="TIME",
    help="When to end all waiting and starting: 07:00, 7am, 8h, 1h30m, or an ISO date and time.",
)
@click.option("--pay", is_flag=True, help="Use billed models when plans run out, and do not wait.")
@click.option("--batch", is_flag=True, help="Send billed proposal reviews to the batch API.")
@click.option("--push", is_flag=True, help="Push each verified branch to origin.")
@click.option("--allow-unchecked", is_flag=True, help="Go on with no checks, or failing ones.")
@click.option("--dry-run", is_flag=True, help="Show the order, models and caps, and do nothing.")
@json_option
@with_console
def run(
    console: Console,
    names: tuple[str, ...],
    every: bool,
    request: str | None,
    jobs: int,
    until: str,
    pay: bool,
    batch: bool,
    push: bool,
    allow_unchecked: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Take changes to verified branches, unattended.

    Exits 0 if all are verified; else 1 if one failed or needs you, 3 for a budget, 4 for quota.
    """
    from opsx_host import runner

    if request is None and bool(names) == every:
        raise UsageError("queue.which")
    deadline, settings = read_deadline(until, console.clock()), console.settings
    console.warn(diagnostic_text(console.voice, it) for it in settings.loaded.diagnostics)
    project = runner.require_project(settings, allow_unchecked=allow_unchecked)
    if request is not None:
        chosen = runner.requested(project, () if every else names, request)
    else:
        chosen = project.names() if every else runner.named(console.workspace, project, names)
    omp.require()
    with ThreadPoolExecutor() as pool:
        preview = Preview(console, pool) if dry_run else None
        answers = [pool.submit(runner.require_plugin, settings, ask_omp=not dry_run)]
        if dry_run and len(chosen) > _MOST_VALIDATED_IN_DRY_RUN:
            console.warn([Notice("queue.validation_skipped", most=_MOST_VALIDATED_IN_DRY_RUN)])
        else:
            answers.append(pool.submit(runner.validate, project, chosen))
        queue = runner.queue_of(console.workspace, project, chosen)
        for answer in answers:
            answer.result()
        if preview:
            preview.show(queue, deadline, pay=pay, as_json=as_json)
            return

    stop = threading.Event()
    with (
        _stopping_on_signals(stop) as signals,
        closing(RunProgress(console, stop, err=as_json)) as progress,
    ):
        context = runner.RunContext(
            paths=console.paths,
            settings=settings,
            listener=progress,
            deadline=deadline,
            request=request,
            pay=pay,
            batch=batch,
            push=push,
            allow_unchecked=allow_unchecked,
            stop=stop,
        )
        results = runner.run_queue(context, console.workspace, queue, jobs, progress.ended)
    _show(console, results.endings, as_json=as_json)
    status = 128 + signals[0] if signals else results.exit_status(leaves_held=every)
    click.get_current_context().exit(status)


def _show(console: Console, endings: Sequence["Ending"], *, as_json: bool) -> None:
    from opsx_host.runner import ending_json

    if as_json:
        console.print_json({"changes": [ending_json(ending) for ending in endings]})
    elif endings:
        console.echo(endings_text(console.voice, endings))
    else:
        console.say("workflow.no_changes")


@contextmanager
def _stopping_on_signals(stop: threading.Event) -> Iterator[list[int]]:
    """Let Ctrl-C and SIGTERM end the work but not the command. Gives the signals that came."""
    received: list[int] = []

    def handle(number: int, _frame: object) -> None:
        received.append(number)
        # A second signal may interrupt this handler while it holds an event's lock.
        if len(received) == 1:
            stop.set()
            checks.stop_all()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


COMMANDS = (run,)
