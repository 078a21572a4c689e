"""Makes a worktree ready for agents, and refuses one in which the checks cannot pass."""

from collections.abc import Sequence
from contextlib import suppress

from opsx_host import git, workflow
from opsx_host.checks import Command, Result, run_command, run_job
from opsx_host.errors import UserError
from opsx_host.ledger import Based, WorkItem
from opsx_host.openspec import Change, progress_in
from opsx_host.runner._types import RunContext
from opsx_host.runner._worktree import Worktree
from opsx_host.workflow import Checkout, Workspace
from opsx_render import Notice
from opsx_render.secrets import mask

_LAST_LINES = 3


def fetch_dependencies(worktree: Worktree, commits: Sequence[str]) -> None:
    """Get the branches that another clone has verified."""
    for commit in commits:
        if not workflow.commit_of(worktree.source, commit):
            with suppress(git.GitError):
                git.run(worktree.source, "fetch", "--no-write-fetch-head", "origin", commit)
        if not workflow.commit_of(worktree.source, commit):
            raise UserError("run.dependency_elsewhere", commit=commit[:12])


def require_committed_work(home: Workspace, change: Change) -> None:
    """Ticks would reach the worktree without the work that they stand for."""
    checkout, item = Checkout(home), home.item(change.name)
    # With no base on record, an uncommitted file may be anything. Then only new ticks count.
    accounted_for = 0 if checkout.base(item) else _committed_ticks(checkout, change)
    if change.progress().done > accounted_for and checkout.uncommitted(change):
        raise UserError("run.uncommitted_work", name=change.name)


def _committed_ticks(checkout: Checkout, change: Change) -> int:
    repository = checkout.repository
    assert repository
    paths = [path.relative_to(repository.top).as_posix() for path in change.task_files()]
    return progress_in(*(text.encode() for text in repository.texts("HEAD", paths).values())).done


def prepare(run: RunContext, worktree: Worktree, workspace: Workspace) -> None:
    """Copy the settings, run the set-up, and take the baseline if no work has been done."""
    name, settings = worktree.name, run.settings.config.run
    item, ready = workspace.claim(name), worktree.note("ready")
    copied = worktree.bring_settings(settings.copy)
    if not ready.exists() or ready.read_text("utf-8") != repr(settings.setup):
        for step in settings.setup:
            run.listener.step(name, run.voice.say("run.step_setup", run=mask(step.run)))
            result = run_command(Command(step.run, step.timeout), worktree.root, worktree.env)
            if result.status != "passed":
                raise UserError("run.setup_fails", failure=_failure(result), path=worktree.root)
    checkout = Checkout(workspace)
    if not _has_work(workspace, worktree):
        _take_baseline(run, worktree, checkout)
    elif not checkout.base(item) and (start := _fork_point(worktree)):
        _record_base(checkout, item, start)
    # As another work item's, the copies stay out of the change's diff and its commits.
    unlike_head = checkout.differences(item, git.run(worktree.top, "rev-parse", "HEAD^{tree}"))
    others = WorkItem.of_session(workspace.project_id, "run")
    checkout.note_work(others, "", unlike_head.keys() & set(copied))
    ready.write_text(repr(settings.setup), "utf-8")


def _has_work(workspace: Workspace, worktree: Worktree) -> bool:
    change = workspace.change(worktree.name)
    return worktree.note("begun").exists() or bool(change and change.progress().done)


def _record_base(checkout: Checkout, item: WorkItem, tree: str) -> None:
    at = checkout.workspace.clock()
    checkout.workspace.store.append([Based(at=at, item=item, checkout=checkout.id, tree=tree)])


def _take_baseline(run: RunContext, worktree: Worktree, checkout: Checkout) -> None:
    workspace, name = checkout.workspace, worktree.name
    item = workspace.item(name)
    if workspace.config.checks:
        due = workflow.checks_now(checkout, item, "", baseline=True)
        outcome = run_job(
            due.job,
            lambda command: run.listener.step(
                name, run.voice.say("run.step_baseline", run=mask(command))
            ),
            worktree.env,
        )
        failures = [result for result in outcome.results if result.status != "passed"]
        if failures and not run.allow_unchecked:
            raise UserError("run.baseline_fails", failure=_failure(failures[0]), path=worktree.root)
        workflow.record_checks(checkout, due, outcome)
    _record_base(checkout, item, Checkout(workspace).tree)
    worktree.note("begun").touch()


def _fork_point(worktree: Worktree) -> str | None:
    """Return the tree at which a branch with no base on record left the user's."""
    if not worktree.note("begun").exists():
        return None
    fork = git.run(worktree.source, "merge-base", "HEAD", worktree.branch)
    return git.run(worktree.source, "rev-parse", f"{fork}^{{tree}}")


def _failure(result: Result) -> Notice:
    ending = " ".join(result.output.strip().splitlines()[-_LAST_LINES:])
    return Notice(f"run.command_{result.status}", run=mask(result.run), output=ending)
