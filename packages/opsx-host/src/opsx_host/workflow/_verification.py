"""Whether a change is verified: every task ticked, its approval current, and no check failing."""

from collections.abc import Sequence

import attrs

from opsx_host.errors import UserError
from opsx_host.ledger import Accepted, Checked, Covered, Dispatch, Event, Verdict, WorkItem
from opsx_host.openspec import Change
from opsx_host.workflow._checkout import Blobs, Checkout
from opsx_host.workflow._checks import (
    ChecksState,
    blocking,
    blocks_on_record,
    checks_state,
    last_result,
)
from opsx_host.workflow._rounds import loop_of, loops_of
from opsx_host.workflow._user_only import require_user
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_routing import loops
from opsx_routing.loops import Loop

_MOST_NAMED = 5


@attrs.frozen
class Verification:
    """How a change stands. `obstacles` say why it is not verified."""

    checks: ChecksState
    obstacles: tuple[Notice, ...]

    @property
    def verified(self) -> bool:
        """Whether nothing is in the way."""
        return not self.obstacles


def verification(checkout: Checkout, change: Change, item: WorkItem) -> Verification:
    """Compare a change's records with its files as they are."""
    workspace, obstacles = checkout.workspace, task_obstacles(change)
    loop = loops_of(workspace, item)["code"]
    if loop.phase != "approved":
        obstacles.append(
            Notice("verify.stopped" if loop.phase == "stopped" else "verify.unapproved")
        )
    elif not last_approval(workspace, item, "code").documents:
        obstacles.append(Notice("verify.uncovered"))
    elif stale := staleness(checkout, change, item, "code"):
        obstacles.append(stale)
    checks = checks_state(checkout, item)
    # An edit is no cure: only a run that passes ends a failure.
    if checks == "failed" or (
        checks == "outdated" and blocking(checkout, item, last_result(checkout, item))
    ):
        obstacles.append(Notice("verify.checks_fail"))
    if workspace.checks_unreadable:
        obstacles.append(Notice("verify.checks_unreadable"))
    return Verification(checks, tuple(obstacles))


def is_verified_on_record(events: Sequence[Event]) -> bool:
    """Apply the rules of `verification` that need no files to one change's events.

    Only the files can tell of an open task, or of an edit that no agent has seen.
    """
    if loop_of("code", events).phase != "approved":
        return False
    approval = _newest_approval(events, "code")
    digests = [e.documents for e in events if isinstance(e, Dispatch | Verdict) and e.documents]
    if digests[-1:] != [approval.documents]:
        return False
    # No review begins while the checks block, so only a run since the approval can be in the way.
    since = events[events.index(approval) :]
    runs = [event for event in events if isinstance(event, Checked)]
    return not (runs and runs[-1] in since and blocks_on_record(runs))


def current_loops(checkout: Checkout, item: WorkItem) -> dict[loops.Name, Loop]:
    """Return a work item's loops, with `stale` for an approval whose content has changed."""
    found, change = loops_of(checkout.workspace, item), checkout.workspace.change_of(item)
    for name, loop in found.items():
        if change and loop.phase == "approved" and staleness(checkout, change, item, name):
            found[name] = attrs.evolve(loop, phase="stale")
    return found


def staleness(
    checkout: Checkout, change: Change, item: WorkItem, name: loops.Name
) -> Notice | None:
    """Say what has changed since an approved loop's approval, if anything has."""
    approval = last_approval(checkout.workspace, item, name)
    files = covered_files(checkout.workspace, approval) if name == "code" else {}
    return difference(checkout, change, approval.documents, files)


def difference(checkout: Checkout, change: Change, documents: str, files: Blobs) -> Notice | None:
    """Say how a change differs from the content that was recorded."""
    if documents and documents != change.digest():
        return Notice("verify.documents_changed")
    if paths := checkout.differing(files):
        return Notice("verify.files_changed", paths=some_of(paths))
    return None


def task_obstacles(change: Change) -> list[Notice]:
    """Say why a change's tasks are not all ticked."""
    try:
        progress = change.progress()
    except UserError as error:
        return [error.notice]
    if progress.open:
        return [Notice("verify.open_tasks", name=change.name, open=progress.open)]
    return [] if progress.total else [Notice("verify.no_tasks")]


def last_approval(workspace: Workspace, item: WorkItem, name: loops.Name) -> Verdict:
    """Return the verdict by which a loop is approved."""
    return _newest_approval(workspace.store.history(workspace.scope(item), Verdict), name)


def covered_files(workspace: Workspace, approval: Verdict) -> Blobs:
    """Return the content that an approval covers."""
    files: Blobs = {}
    for event in workspace.store.history(workspace.scope(approval.item), Covered):
        if event.verdict == approval.id:
            files = dict(event.files) | files
    return files


def accept(workspace: Workspace, name: str) -> Verification:
    """Let a change be archived as it is now, verified or not. Returns how it stands."""
    require_user()
    checkout, change = Checkout(workspace), workspace.require_change(name)
    item = workspace.claim(name)
    files = tuple(checkout.own_files(change, item).items())
    event = Accepted(at=workspace.clock(), item=item, documents=change.digest(), files=files)
    workspace.store.append([event])
    return verification(checkout, change, item)


def is_accepted(checkout: Checkout, change: Change, item: WorkItem) -> bool:
    """Say whether the user has accepted a change, and it has not changed since."""
    workspace = checkout.workspace
    events = workspace.store.history(workspace.scope(item), Accepted, Dispatch)
    latest = [e for e in events if isinstance(e, Accepted) or e.agent == "coder"][-1:]
    return any(
        isinstance(e, Accepted) and not difference(checkout, change, e.documents, dict(e.files))
        for e in latest
    )


def some_of(paths: Sequence[str]) -> list[str]:
    """Cut a list of paths short for a message."""
    return [*paths[:_MOST_NAMED], "…"] if len(paths) > _MOST_NAMED else list(paths)


def _newest_approval(events: Sequence[Event], name: loops.Name) -> Verdict:
    verdicts = (event for event in reversed(events) if isinstance(event, Verdict))
    return next(v for v in verdicts if v.loop == name and v.outcome == "approve" and not v.partial)
