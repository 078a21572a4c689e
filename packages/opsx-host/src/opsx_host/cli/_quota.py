"""`opsx quota`."""

from pathlib import Path

import click

from opsx_catalog import read_usage
from opsx_host import workflow
from opsx_host.cli._console import Console, json_option, with_console
from opsx_host.cli._pick import usage_option
from opsx_host.cli._sources import read_file
from opsx_host.errors import UserError
from opsx_host.ledger import LedgerError, Reading, WorkItem
from opsx_host.workflow import Workspace
from opsx_render import Notice
from opsx_render.quota import quota_json, quota_text


@click.command()
@usage_option
@json_option
@with_console
def quota(console: Console, usage: Path | None, as_json: bool) -> None:
    """Show what is left of each plan, how fast it goes, and which changes used it."""
    problems: list[Notice | str] = []
    reports = read_file(usage, read_usage) if usage else console.usage_reports(problems)
    workspace = console.workspace
    readings = workflow.readings_of(workspace, reports)
    problems += _record(workspace, readings)
    stored = not (readings or usage)
    if stored:
        readings = workflow.last_readings(workspace)
    warnings = console.warn(problems)
    providers = workflow.quota_report(workspace, readings)
    if as_json:
        data = quota_json(providers, workspace.clock())
        console.print_json({"providers": data, "stored": stored, "warnings": warnings})
    elif providers:
        console.echo(quota_text(console.voice, providers, workspace.clock(), stored=stored))
    if not providers:
        raise (
            UserError("quota.nothing_in_file", path=usage) if usage else UserError("quota.nothing")
        )


def _record(workspace: Workspace, readings: list[Reading]) -> list[Notice | str]:
    """Store the readings, and return what to warn of. A read-only ledger is no reason to fail."""
    item = WorkItem.of_session(workspace.project_id, "terminal")
    try:
        return [opened.message for opened in workflow.record_readings(workspace, readings, item)]
    except LedgerError as error:
        return [error.notice]


COMMANDS = (quota,)
