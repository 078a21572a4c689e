"""`opsx check`, `opsx accept` and `opsx summary`."""

from contextlib import suppress

import attrs
import click

from opsx_host import workflow
from opsx_host.checks import Command, Job, Result
from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.errors import UserError
from opsx_host.ledger import LedgerError
from opsx_host.openspec import Change, Project, find_project
from opsx_host.workflow import Checkout, DueChecks, Receipt
from opsx_render import Notice, multiline
from opsx_render.secrets import mask
from opsx_render.summary import summary_markdown


@click.command()
@click.argument("name")
@json_option
@with_console
def check(console: Console, name: str, as_json: bool) -> None:
    """Compare a change with its receipt, and run the checks. Exits 0 only if it is verified."""
    project, change = _open_or_archived(console, name)
    receipt = workflow.read_receipt(change)
    obstacles = workflow.receipt_obstacles(project, change, receipt)
    if console.settings.loaded.checks_unreadable:
        obstacles.append(Notice("verify.checks_unreadable"))
    results = _run_checks(console, project, change, receipt)
    if results is None:
        return
    excused = [it for it in results if receipt and workflow.is_excused(receipt, it)]
    if any(it.status != "passed" and it not in excused for it in results):
        obstacles.append(Notice("verify.checks_fail"))
    reasons = [console.voice.tell(obstacle) for obstacle in obstacles]
    if as_json:
        checks = [
            {**attrs.asdict(it), "run": mask(it.run), "failed_before": it in excused}
            for it in results
        ]
        console.print_json(
            {"name": name, "verified": not reasons, "reasons": reasons, "checks": checks}
        )
    else:
        for result in results:
            _show(console, result, excused=result in excused)
        verdict = "is_verified" if results else "is_unchecked"
        line = console.voice.say(f"verify.{'not_verified' if reasons else verdict}", name=name)
        console.echo(" ".join([line, *reasons]))
    if reasons:
        click.get_current_context().exit(1)


@click.command()
@click.argument("name")
@with_console
def accept(console: Console, name: str) -> None:
    """Let agents archive a change as it is now, although it is not verified."""
    console.warn(workflow.accept(console.workspace, name).obstacles)
    console.tell_model(console.voice.say("verify.accepted", name=name))
    console.say("verify.accepted", name=name)


@click.command()
@click.argument("name")
@with_console
def summary(console: Console, name: str) -> None:
    """Print a change's description for a pull request, in Markdown."""
    workspace, project = console.workspace, console.workspace.project
    with workflow.change_on_branch(Checkout(workspace), name) as change:
        if not (project and change):
            project, change = _open_or_archived(console, name)
        found = workflow.change_summary(workspace, project, change)
    console.echo(summary_markdown(console.voice, found))


def _open_or_archived(console: Console, name: str) -> tuple[Project, Change]:
    project = find_project(console.paths.cwd)
    if not project:
        raise UserError("workflow.no_project")
    change = project.change(name) if name in project.names() else project.archived_change(name)
    if not change:
        raise UserError("workflow.no_change", name=name, known=project.names() or "-")
    return project, change


def _run_checks(
    console: Console, project: Project, change: Change, receipt: Receipt | None
) -> tuple[Result, ...] | None:
    """Run the configured checks, or else the receipt's. `None` means that a session has begun."""
    checks = console.settings.config.checks or (receipt.checks if receipt else ())
    if not checks:
        return ()
    due = _to_record(console, project, change)
    commands = tuple(Command(it.run, it.timeout) for it in checks)
    outcome = console.run_checks(due.job if due else Job(project.code_root, commands), change.name)
    if due and outcome:
        with suppress(LedgerError):
            workflow.record_checks(Checkout(console.workspace), due, outcome)
    return outcome.results if outcome else None


def _to_record(console: Console, project: Project, change: Change) -> DueChecks | None:
    """Where there is a ledger, the run replaces the result that it has for this content."""
    is_open = change == project.change(change.name)
    if not (is_open and console.settings.config.checks and console.has_ledger):
        return None
    with suppress(LedgerError):
        item = console.workspace.claim(change.name)
        return workflow.checks_now(Checkout(console.workspace), item, "")
    return None


def _show(console: Console, result: Result, *, excused: bool) -> None:
    status = "excused" if excused and result.status != "passed" else result.status
    console.say(f"verify.check_{status}", run=mask(result.run), seconds=f"{result.seconds:.1f}")
    if result.output:
        console.echo(multiline(result.output.rstrip()))


COMMANDS = (check, accept, summary)
