"""The branches on which `opsx run` has verified changes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from opsx_host import git
from opsx_host.ledger import Built
from opsx_host.openspec import Change
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._rounds import loops_of
from opsx_host.workflow._verification import task_obstacles


def branch_of(name: str) -> str:
    """Name a change's branch."""
    return f"opsx/{name}"


def commit_of(folder: Path, name: str) -> str | None:
    """Return the commit that a branch or a hash names, if the repository has it."""
    with suppress(git.GitError):
        return git.run(folder, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")
    return None


def is_merged(folder: Path, commit: str, into: str = "HEAD") -> bool:
    """Say whether one commit is in another's history."""
    with suppress(git.GitError):
        git.run(folder, "merge-base", "--is-ancestor", commit, into)
        return True
    return False


def verified_branch(checkout: Checkout, name: str) -> Built | None:
    """Return the record of a change's verified branch, unless either has changed since.

    A branch that was built in another clone is taken on the ledger's word.
    """
    workspace = checkout.workspace
    item, change = workspace.latest_item(name), workspace.change(name)
    events = workspace.store.history(workspace.scope(item), Built)
    if not events or loops_of(workspace, item)["code"].phase != "approved":
        return None
    built = events[-1]
    if change and change.digest() not in built.documents:
        return None
    # Before the merge, the ticks are only on the branch. After it, an open task is the user's.
    if change and task_obstacles(change) and is_merged(checkout.root, built.commit):
        return None
    tip = commit_of(checkout.root, f"refs/heads/{branch_of(name)}")
    if tip:
        return built if tip == built.commit else None
    return (
        built if built.checkout != checkout.id or is_merged(checkout.root, built.commit) else None
    )


@contextmanager
def change_on_branch(checkout: Checkout, name: str) -> Iterator[Change | None]:
    """Give a copy of a change's folder as its verified branch has it, if this clone has that."""
    built = verified_branch(checkout, name)
    if not built or not commit_of(checkout.root, built.commit):
        yield None
        return
    with TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        copy = Change(Path(folder).resolve(), name)
        git.run(checkout.root, "read-tree", f"{built.commit}:./openspec/changes/{name}", env=index)
        top = Path(git.run(checkout.root, "rev-parse", "--show-toplevel"))
        git.run(top, "checkout-index", "--all", f"--prefix={copy.path}/", env=index)
        yield copy
