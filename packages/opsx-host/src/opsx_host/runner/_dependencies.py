"""Whether a change that is not part of a run can be built on."""

from opsx_host import workflow
from opsx_host.runner._build import built
from opsx_host.runner._selection import is_requested
from opsx_host.runner._types import Ending
from opsx_host.workflow import Checkout, Workspace


def outside_ending(workspace: Workspace, name: str) -> Ending:
    """Say how such a change stands. One whose work is in HEAD already has no commit."""
    project, change = workspace.project, workspace.change(name)
    if not change and not is_requested(workspace, name):
        is_archived = project and project.archived(name)
        return Ending(name, "verified" if is_archived else "failed", "")
    if ending := built(workspace, name):
        return ending
    if project and change:
        checkout = Checkout(workspace)
        # A fresh clone has the receipt, although its ledger knows nothing of the change.
        by_receipt = not workflow.receipt_obstacles(project, change, workflow.read_receipt(change))
        by_ledger = workflow.verification(checkout, change, workspace.item(name)).verified
        if (by_receipt or by_ledger) and not checkout.uncommitted(change):
            return Ending(name, "verified", "")
    return Ending(name, "failed", "")
