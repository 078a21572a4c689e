"""Which changes a run takes and in what order, or why they cannot be run."""

from collections.abc import Collection, Mapping, Sequence

from opsx_host import git, workflow
from opsx_host.errors import Notice, UsageError, UserError
from opsx_host.openspec import Project, is_change_name
from opsx_host.workflow import Workspace
from opsx_routing.queue import Cycle, Queue, Queued, arrange


def requested(project: Project, names: Sequence[str], request: str) -> list[str]:
    """Return the name of the one new change that `--request` is for."""
    if len(names) != 1 or not is_change_name(names[0]) or not request.strip():
        raise UsageError("queue.request_usage")
    if project.change(names[0]).exists:
        raise UsageError("queue.request_exists", name=names[0])
    return list(names)


def named(workspace: Workspace, project: Project, names: Sequence[str]) -> list[str]:
    """Return the changes that the user named. One may exist only in an earlier run's worktree."""
    known = project.names()
    for name in names:
        if name not in known and not is_requested(workspace, name):
            raise UserError("workflow.no_change", name=name, known=known or "-")
    return list(dict.fromkeys(names))


def is_requested(workspace: Workspace, name: str) -> bool:
    """Say whether an earlier `--request` began a change of this name."""
    return is_change_name(name) and workflow.request_of(workspace, name) is not None


def queue_of(workspace: Workspace, project: Project, names: Collection[str]) -> Queue:
    """Read and order the changes. Refuses them all if one is invalid, or if they make a cycle."""
    changes, problems = [], {}
    for name in names:
        try:
            changes.append(_read(workspace, project, name))
        except UserError as error:
            problems[name] = error.notice
    refuse_invalid(problems)
    queue = arrange(changes)
    if isinstance(queue, Cycle):
        raise UserError("queue.cycle", names=" → ".join(queue.names))
    return queue


def refuse_invalid(problems: Mapping[str, Notice]) -> None:
    """Raise if any change has a problem. The error gives the first, and names the others."""
    if not problems:
        return
    first, *others = problems
    if others:
        raise UserError("queue.invalid_several", name=first, why=problems[first], others=others)
    raise UserError("queue.invalid", name=first, why=problems[first])


def _read(workspace: Workspace, project: Project, name: str) -> Queued:
    change = project.change(name)
    if not change.exists:
        return Queued(name)
    if not is_change_name(name):
        _require_branch_name(project, name)
    if not change.progress().total:
        raise UserError("queue.no_tasks")
    depends_on = change.depends_on()
    for other in depends_on:
        if not _is_known(workspace, project, other):
            raise UserError("queue.unknown_dependency", name=other)
    return Queued(name, depends_on, change.requirements())


def _is_known(workspace: Workspace, project: Project, name: str) -> bool:
    if project.change(name).exists or project.archived(name):
        return True
    return is_requested(workspace, name)


def _require_branch_name(project: Project, name: str) -> None:
    branch = workflow.branch_of(name)
    try:
        git.run(project.root, "check-ref-format", f"refs/heads/{branch}")
    except git.GitError:
        raise UserError("queue.bad_branch", branch=branch) from None
