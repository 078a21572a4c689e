"""Attention items: what has stopped, or leaks money, until the user looks at it."""

import hashlib
from collections.abc import Callable

from opsx_host.errors import UserError
from opsx_host.ledger import AttentionKind, Opened, Requested, Resolved, WorkItem
from opsx_host.workflow._user_only import require_user
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_render.status import AttentionRow

_SHORTEST_ID = 4


def raise_attention(
    workspace: Workspace,
    item: WorkItem,
    kind: AttentionKind,
    about: str,
    word: Callable[[str], Notice],
) -> Opened:
    """Open an item, unless one about the same thing is open. `word` words it, given its id.

    The id follows from the item's history, so processes that race to open it open one.
    """
    scope = workspace.scope(item)
    earlier = [
        e for e in workspace.store.history(scope, Opened) if (e.kind, e.about) == (kind, about)
    ]
    resolved = {event.opened for event in workspace.store.history(scope, Resolved)}
    if pending := [event for event in earlier if event.id not in resolved]:
        return pending[0]
    identity = repr((item.project, item.name, kind, about, len(earlier)))
    id = hashlib.sha256(identity.encode()).hexdigest()[:12]
    message = workspace.voice.tell(word(id))
    existed_on = workspace.machine if workspace.change_of(item) else ""
    opened = Opened(
        existed_on=existed_on,
        id=id,
        at=workspace.clock(),
        item=item,
        kind=kind,
        about=about,
        message=message,
    )
    workspace.store.append([opened])
    return opened


def settle(
    workspace: Workspace, item: WorkItem, kind: AttentionKind, is_over: Callable[[str], bool]
) -> None:
    """Resolve the open items of one kind whose subject is over."""
    for opened in workspace.store.attention(workspace.scope(item)):
        if opened.kind == kind and is_over(opened.about):
            _resolve(workspace, opened)


def open_items(workspace: Workspace) -> list[Opened]:
    """Return the open items of the sessions, and of the changes in this `openspec/` folder."""
    items = workspace.store.attention(workspace.scope())
    return [it for it in items if workspace.is_here(it.item) and not _is_gone(workspace, it)]


def _is_gone(workspace: Workspace, opened: Opened) -> bool:
    """Say whether an item's change was archived or deleted.

    This is not recorded, since a change that is only on another branch must come back stopped.
    """
    name = opened.item.change
    if not name or not workspace.project or workspace.change_of(opened.item):
        return False
    if workspace.item(name) != opened.item:
        return True
    # A change that a run was asked for lives in that run's worktree.
    requested = workspace.store.history(workspace.scope(opened.item), Requested)
    return opened.existed_on == workspace.machine and not requested


def attention_items(workspace: Workspace) -> list[AttentionRow]:
    """List the project's open items."""
    return [_row(opened) for opened in open_items(workspace)]


def resolve_attention(workspace: Workspace, id: str) -> AttentionRow:
    """Resolve the item that has this id, or the only one whose id starts so."""
    require_user()
    wanted = id.strip().lower()
    found = [e for e in workspace.store.attention(workspace.scope()) if e.id.startswith(wanted)]
    if len(found) != 1 or len(wanted) < _SHORTEST_ID:
        raise UserError("workflow.no_item", id=id)
    _resolve(workspace, found[0])
    return _row(found[0])


def _resolve(workspace: Workspace, opened: Opened) -> None:
    # Events are ordered by time, and the item may come from a machine whose clock is ahead.
    id, at = f"resolved:{opened.id}", max(workspace.clock(), opened.at)
    workspace.store.append([Resolved(id=id, at=at, item=opened.item, opened=opened.id)])


def _row(opened: Opened) -> AttentionRow:
    return AttentionRow(
        opened.id, opened.kind, opened.item.change, opened.item.name, opened.message
    )
