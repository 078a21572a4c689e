"""Which shell commands an agent may not run."""

import re
from pathlib import Path

from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._user_only import check_step
from opsx_host.workflow._verification import is_accepted, verification
from opsx_host.workflow._workspace import Workspace
from opsx_render import Voice
from opsx_render.prompts import prompt

_ARCHIVING = re.compile(r"""\bopenspec(?:[@.]\S{1,40})?["']?\s+(?:-\S+\s+){0,8}archive\b(.*)""")
_MOVING = re.compile(r"\bmv\s(.*)")
_WORD = re.compile(r"""[^\s"'()`]+""")


def check_command(workspace: Workspace, command: str) -> str | None:
    """Give the reason to refuse a shell command: it is the user's, or archives too early."""
    steps = re.split(r"[\n;&|]", re.sub(r"\\\r?\n", " ", command))
    if reason := next(filter(None, map(check_step, steps)), None):
        return reason
    if "archive" not in command:
        return None
    checkout, names = Checkout(workspace), workspace.names()
    for step in steps:
        named = _archived(step)
        for name in names:
            if (named is None or name in named) and (why := _archive_obstacles(checkout, name)):
                return prompt("guard_archive" if named else "guard_unnamed", name=name, why=why)
    return None


def _archive_obstacles(checkout: Checkout, name: str) -> str:
    """Agents may archive a change that is verified, or that the user has accepted."""
    change, item = checkout.workspace.require_change(name), checkout.workspace.item(name)
    if is_accepted(checkout, change, item):
        return ""
    return " ".join(map(Voice().tell, verification(checkout, change, item).obstacles))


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
    names = {path.name for path in paths if "archive" not in path.parts}
    unknown = "changes/archive" in step and any(re.search(r"[$*?]", name) for name in names)
    return None if unknown else names
