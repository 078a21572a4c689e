"""What `opsx run` needs of the project, of git and of omp before it spends anything."""

from pathlib import Path

from opsx_host import git, install, omp, workflow
from opsx_host.errors import UserError
from opsx_host.openspec import Project, find_project
from opsx_host.picking import Settings


def require_project(settings: Settings, *, allow_unchecked: bool) -> Project:
    """Return the project, if branches can be made and checked in it."""
    workflow.require_user()
    project = find_project(settings.paths.cwd)
    if not project:
        raise UserError("workflow.no_project")
    if project.root != project.code_root or project.store():
        raise UserError("queue.in_store")
    _require_git(project.root)
    if settings.loaded.checks_unreadable:
        raise UserError("verify.checks_unreadable")
    if not (settings.config.checks or allow_unchecked):
        raise UserError("queue.no_checks")
    return project


def require_plugin(settings: Settings, *, ask_omp: bool) -> None:
    """Refuse an omp that would not load this opsx. Asking it whether it does takes a second."""
    linked = install.link_state() if ask_omp else settings.paths.plugin.exists()
    check = install.check_plugin(settings, linked=bool(linked))
    if check.fix:
        raise omp.OmpError(check.finding, check.fix)


def _require_git(root: Path) -> None:
    if not git.Repository.find(root):
        raise UserError("queue.no_git")
    if not workflow.commit_of(root, "HEAD"):
        raise UserError("queue.no_commit")
    try:
        git.run(root, "var", "GIT_AUTHOR_IDENT")
        git.run(root, "var", "GIT_COMMITTER_IDENT")
    except git.GitError:
        raise UserError("queue.no_identity") from None
