"""Commits a change's work in its worktree, under the user's identity and hooks."""

import os
import shlex

from opsx_host import git
from opsx_host.checks import Command, Result, run_command
from opsx_host.openspec import Change
from opsx_host.runner._worktree import Worktree
from opsx_host.workflow import Checkout

_HOOK_SECONDS = 900


def is_uncommitted(checkout: Checkout, change: Change) -> bool:
    """Say whether the branch lacks any of a change's files, ticks, notes or receipt."""
    return bool(_folder_edits(change) or checkout.uncommitted(change))


def commit(worktree: Worktree, checkout: Checkout, change: Change) -> Result:
    """Commit the change's own files and its folder. What set-up and checks left stays out."""
    worktree.require_branch()
    files = checkout.uncommitted(change)
    git.run(worktree.top, "reset", "--quiet")
    for paths in (files, _folder_edits(change)):
        listed = os.fsencode("".join(f"{path}\0" for path in paths))
        words = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        git.run(worktree.top, *words, input=listed)
    # This form also passes the hooks that insist on Conventional Commits.
    message = f"feat: {change.name}" if files else f"chore: record the state of {change.name}"
    command = Command(f"git commit --quiet -m {shlex.quote(message)}", _HOOK_SECONDS)
    return run_command(command, worktree.top, worktree.env)


def _folder_edits(change: Change) -> list[str]:
    """List what differs in the change's folder, even if the project ignores that folder."""
    words = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored", "--", ".")
    return [line[3:] for line in git.run(change.path, *words).split("\0") if line]
