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


def is_ancestor(folder: Path, commit: str, of: str = "HEAD") -> bool:
    """Say whether one commit is in another's history."""
    with suppress(git.GitError):
        git.run(folder, "merge-base", "--is-ancestor", commit, of)
        return True
    return False


def is_merged(root: Path, name: str, commit: str) -> bool:
    """Say whether a change's branch has been merged into HEAD, also by a squash or a rebase."""
    if is_ancestor(root, commit):
        return True
    with suppress(git.GitError):
        # The commit that brought the work also brought the change's ticks and receipt.
        since = ("rev-list", f"{commit}..HEAD", "--", f"openspec/changes/{name}")
        return any(_adds_nothing(root, commit, later) for later in git.run(root, *since).split())
    return False


def _adds_nothing(root: Path, commit: str, to: str) -> bool:
    with suppress(git.GitError):
        merged = git.run(root, "merge-tree", "--write-tree", to, commit)
        return merged == git.run(root, "rev-parse", f"{to}^{{tree}}")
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
    if change and task_obstacles(change) and is_merged(checkout.root, name, built.commit):
        return None
    tip = commit_of(checkout.root, f"refs/heads/{branch_of(name)}")
    if tip:
        return built if tip == built.commit else None
    is_elsewhere = built.checkout != checkout.id
    return built if is_elsewhere or is_merged(checkout.root, name, built.commit) else None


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
