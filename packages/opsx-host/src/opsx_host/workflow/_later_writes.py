"""Extends an approval to the files that are written for its change afterwards, making it stale."""

from opsx_host.ledger import Covered, WorkItem
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._receipt import update_receipt
from opsx_host.workflow._rounds import loops_of
from opsx_host.workflow._verification import last_approval
from opsx_host.workflow._workspace import Workspace


def is_approved(workspace: Workspace, item: WorkItem) -> bool:
    """Say whether a change's code has an approval, so that writes must be watched."""
    return item.change is not None and loops_of(workspace, item)["code"].phase == "approved"


def cover_writes(workspace: Workspace, item: WorkItem, before: str) -> None:
    """Record what the files that differ from a tree held then. Undoing the write undoes this."""
    checkout = Checkout(workspace)
    paths = checkout.differences(item, before)
    if checkout.repository and paths and is_approved(workspace, item):
        files = tuple(checkout.repository.blobs(before, paths).items())
        verdict = last_approval(workspace, item, "code").id
        event = Covered(at=workspace.clock(), item=item, verdict=verdict, files=files)
        workspace.store.append([event])
        update_receipt(checkout, item)
