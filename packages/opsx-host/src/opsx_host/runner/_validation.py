"""Asks OpenSpec's own command whether changes are valid."""

import json
import subprocess
from collections.abc import Sequence

import attrs
import cattrs

from opsx_host.errors import Notice, UserError
from opsx_host.install.project_setup import require_openspec
from opsx_host.openspec import Project
from opsx_host.programs import capture
from opsx_host.runner._selection import refuse_invalid


@attrs.frozen
class _Issue:
    level: str
    message: str


@attrs.frozen
class _Item:
    id: str
    issues: list[_Issue]


def validate(project: Project, names: Sequence[str]) -> None:
    """Refuse changes in which `openspec validate` finds errors. Its warnings do not count."""
    program = require_openspec()
    existing = [name for name in names if project.change(name).exists]
    if not existing:
        return
    which = ["--type", "change", "--", *existing] if len(existing) == 1 else ["--changes"]
    problems = {}
    for item in _items(project, [program, "validate", "--json", "--no-interactive", *which]):
        errors = [issue.message for issue in item.issues if issue.level == "ERROR"]
        if errors and item.id in existing:
            problems[item.id] = Notice("queue.rejected", name=item.id, error=errors[0])
    refuse_invalid(problems)


def _items(project: Project, command: list[str]) -> list[_Item]:
    try:
        done = capture(command, project.root)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError("queue.not_validated", error=error) from error
    try:
        return cattrs.structure(json.loads(done.stdout)["items"], list[_Item])
    except (ValueError, KeyError, TypeError, cattrs.BaseValidationError):
        output = " ".join((done.stderr or done.stdout).split())
        raise UserError("queue.not_validated", error=output[-300:]) from None
