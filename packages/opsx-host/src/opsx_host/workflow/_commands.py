"""Which shell commands an agent may not run."""

import re
from pathlib import Path

from opsx_host.errors import UserError
from opsx_host.openspec import Project
from opsx_host.workflow._user_only import check_step
from opsx_render.prompts import prompt

_ARCHIVING = re.compile(r"""\bopenspec(?:[@.]\S{1,40})?["']?\s+(?:-\S+\s+){0,8}archive\b(.*)""")
_MOVING = re.compile(r"\bmv\s(.*)")
_WORD = re.compile(r"""[^\s"'()`]+""")


def check_command(project: Project | None, command: str) -> str | None:
    """Give the reason to refuse a shell command: it is the user's, or archives too early."""
    steps = re.split(r"[\n;&|]", re.sub(r"\\\r?\n", " ", command))
    if reason := next(filter(None, map(check_step, steps)), None):
        return reason
    if not project or "archive" not in command:
        return None
    names = project.names()
    for step in steps:
        named = _archived(step)
        for name in names:
            if named is not None and name not in named:
                continue
            try:
                left = project.change(name).progress().open
            except UserError as error:
                return prompt("guard_uncounted", name=name, reason=error)
            if left:
                return prompt("guard_archive" if named else "guard_unnamed", name=name, open=left)
    return None


def _archived(step: str) -> set[str] | None:
    """Name what one simple command archives. `None` is a name that only the shell knows."""
    if found := _ARCHIVING.search(step):
        words = _WORD.findall(found[1])
        if {"--help", "-h"} & set(words):
            return set()
        names = {Path(word).name for word in words if not re.match(r"-|\d?[<>]", word)}
        # A closing quote makes it prose, as in a commit's message.
        unknown = "$" in found[1] or not (names or found[1].startswith(("'", '"', "`")))
        return None if unknown else names
    found = _MOVING.search(step)
    paths = [Path(word) for word in _WORD.findall(found[1])] if found else []
    if not any("archive" in path.parts for path in paths):
        return set()
    return {path.name for path in paths if "archive" not in path.parts}
