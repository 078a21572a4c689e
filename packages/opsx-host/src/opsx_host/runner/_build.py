"""Takes one change from the user's checkout to a verified branch."""

import os
import shlex
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import attrs

from opsx_host import git, workflow
from opsx_host.checks import Command, Stopped, run_command
from opsx_host.errors import UserError
from opsx_host.ledger import Built, open_ledger, project_id
from opsx_host.runner._omp import Omp
from opsx_host.runner._prepare import fetch_dependencies, prepare, require_committed_work
from opsx_host.runner._python_path import python_path
from opsx_host.runner._steps import End, Steps
from opsx_host.runner._types import Ending, RunContext
from opsx_host.runner._worktree import Worktree
from opsx_host.workflow import Checkout, Workspace

_PUSH_SECONDS = 300


def built(workspace: Workspace, name: str) -> Ending | None:
    """Return the ending of a change that an earlier run has verified."""
    checkout, branch = Checkout(workspace), workflow.branch_of(name)
    found = workflow.verified_branch(checkout, name)
    if not found:
        return None
    billed = workspace.store.balance(found.item).spent.billed
    if not workflow.commit_of(checkout.root, found.commit):
        message = workspace.voice.say("run.verified_elsewhere", branch=branch)
        return Ending(name, "verified", message, branch, found.commit, billed, "git fetch")
    message = workspace.voice.say("run.verified", branch=branch)
    command = f"git merge {branch}"
    if workflow.is_merged(checkout.root, name, found.commit):
        command = f"opsx check {name} && openspec archive {name}"
    elif in_the_way := _uncommitted_copies(checkout.root / "openspec" / "changes", branch):
        paths = shlex.join(os.path.relpath(path, workspace.cwd) for path in in_the_way)
        command = f"git stash -u -- {paths} && {command}"
    return Ending(name, "verified", message, branch, found.commit, billed, command)


def _uncommitted_copies(changes: Path, branch: str) -> list[Path]:
    """List the uncommitted change folders that the branch has too. Git will not merge over them."""

    def folders(*words: str) -> set[Path]:
        listed = git.run(changes, *words).split("\0")
        return {changes / path.partition("/")[0] for path in listed if path}

    names = ("--name-only", "--relative", "--no-renames", "-z")
    with suppress(git.GitError, OSError):
        uncommitted = folders("ls-files", "--others", "--exclude-standard", "-z")
        uncommitted |= folders("diff-index", *names, "HEAD")
        return sorted(uncommitted & folders("diff", *names, f"HEAD...{branch}"))
    return []


def build(run: RunContext, name: str, starts_from: Sequence[str]) -> Ending:
    """Build a change on its dependencies' commits. Trouble gives an ending, not an error."""
    try:
        with closing(open_ledger(run.paths, os.environ)) as store:
            cwd, config = run.paths.cwd, run.settings.config
            home = Workspace(store, project_id(cwd), cwd, config, run.voice, time.time)
            return _build(run, home, name, starts_from)
    except Stopped:
        raise
    except (UserError, OSError) as error:
        return Ending(name, "failed", _words(run, error), next_command=f"opsx run {name}")


def _build(run: RunContext, home: Workspace, name: str, starts_from: Sequence[str]) -> Ending:
    worktree = _worktree(run, home, name)
    end = End("verified")
    try:
        with worktree.locked() as lock:
            if not built(home, name):
                end = _work(run, home, worktree, starts_from, lock)
            if end.outcome == "verified":
                worktree.remove()
        if end.outcome == "verified" and run.push and worktree.tip:
            _push(worktree)
    except Stopped:
        raise
    except (UserError, OSError) as error:
        end = End("failed", _words(run, error))
    if end.outcome == "verified" and (ending := built(home, name)):
        return ending
    return Ending(
        name,
        end.outcome,
        end.message,
        branch=worktree.branch if worktree.tip else None,
        commit=worktree.tip,
        billed=home.store.balance(home.item(name)).spent.billed,
        next_command=end.next_command or f"opsx run {name}",
    )


def _work(
    run: RunContext, home: Workspace, worktree: Worktree, starts_from: Sequence[str], lock: int
) -> End:
    name, source = worktree.name, home.change(worktree.name)
    if run.request:
        workflow.record_request(home, name, run.request)
    if anew := worktree.is_unused(starts_from):
        fetch_dependencies(worktree, starts_from)
        if source:
            require_committed_work(home, source)
    worktree.require_own(len(home.project.archived(name)) if home.project else 0, anew=anew)
    worktree.open(starts_from, anew=anew)
    checks = [check.run for check in home.config.checks]
    env = python_path(worktree.source / worktree.place, worktree.source, worktree.top, checks)
    worktree = attrs.evolve(worktree, env=env)
    # The ledger's name for a change depends on the archive, which this brings along.
    worktree.bring_settings(())
    brought = [worktree.bring_change(source, anew=anew)] if source else []
    workspace = attrs.evolve(home, cwd=worktree.root)
    with closing(Omp(run, worktree, lock)) as omp:
        prepare(run, worktree, workspace)
        end = Steps(run, worktree, workspace, omp).take_all()
    if end.outcome == "verified":
        event = Built(
            at=time.time(),
            item=workspace.item(name),
            checkout=Checkout(home).id,
            commit=git.run(worktree.top, "rev-parse", "HEAD"),
            documents=(*brought, workspace.require_change(name).digest()),
        )
        home.store.append([event])
        if not built(home, name):
            return End("waiting", run.voice.say("run.edited_meanwhile"))
    return end


def _worktree(run: RunContext, home: Workspace, name: str) -> Worktree:
    checkout = Checkout(home)
    source = Path(git.run(checkout.root, "rev-parse", "--show-toplevel"))
    folder = run.paths.worktrees / f"{source.name}-{checkout.id[:8]}"
    return Worktree(source, checkout.root.relative_to(source), name, folder.resolve() / name)


def _push(worktree: Worktree) -> None:
    command = f"GIT_TERMINAL_PROMPT=0 git push --quiet origin {shlex.quote(worktree.branch)}"
    result = run_command(Command(command, _PUSH_SECONDS), worktree.source)
    if result.status != "passed":
        raise UserError("run.push_fails", branch=worktree.branch, output=result.output[-500:])


def _words(run: RunContext, error: UserError | OSError) -> str:
    return run.voice.tell(error.notice) if isinstance(error, UserError) else str(error)
