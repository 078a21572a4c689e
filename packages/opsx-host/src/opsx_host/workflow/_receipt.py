"""The receipt: an approval, written into the change's folder so that any clone can check it.

It guards against slips, not against forgery.
"""

import json

import attrs
import cattrs

from opsx_host.checks import Result
from opsx_host.errors import UserError
from opsx_host.files import replace
from opsx_host.git import Repository
from opsx_host.ledger import WorkItem
from opsx_host.openspec import Change, Project
from opsx_host.workflow._checkout import Blobs, Checkout
from opsx_host.workflow._checks import baseline_failures
from opsx_host.workflow._review_card import own_flags
from opsx_host.workflow._rounds import loops_of
from opsx_host.workflow._verification import covered_files, last_approval, some_of, task_obstacles
from opsx_render import Notice
from opsx_render.secrets import mask
from opsx_routing.weakening import Flag

_FORMAT = 1
_LARGEST = 20_000_000


@attrs.frozen
class ReceiptCheck:
    """A check as it was configured, and whether it had failed before the change."""

    run: str
    timeout: float
    failed_before: bool = False


@attrs.frozen
class Receipt:
    """What was approved, and by which model. `files` has git's hash of each."""

    format: int
    change: str
    reviewer: str
    documents: str
    checks: tuple[ReceiptCheck, ...]
    flags: tuple[Flag, ...]
    files: Blobs


def update_receipt(checkout: Checkout, item: WorkItem) -> None:
    """Write the receipt of an approved change, or take away one that no longer holds."""
    workspace = checkout.workspace
    change = workspace.change_of(item)
    if not change:
        return
    if loops_of(workspace, item)["code"].phase != "approved":
        change.receipt_path.unlink(missing_ok=True)
        return
    approval, excused = last_approval(workspace, item, "code"), baseline_failures(checkout, item)
    checks = tuple(
        ReceiptCheck(mask(check.run), check.timeout, mask(check.run) in excused)
        for check in workspace.config.checks
    )
    files = dict(sorted(covered_files(workspace, approval).items()))
    flags = own_flags(checkout, change, item)
    receipt = Receipt(
        _FORMAT, change.name, approval.model, approval.documents, checks, flags, files
    )
    replace(change.receipt_path, [json.dumps(attrs.asdict(receipt), indent=2).encode(), b"\n"])


def read_receipt(change: Change) -> Receipt | None:
    """Read a change's receipt, if it has one."""
    path = change.receipt_path
    if not path.is_file():
        return None
    try:
        data = json.loads(path.read_bytes()) if path.stat().st_size <= _LARGEST else {}
        if data["format"] > _FORMAT:
            raise UserError("verify.newer_receipt", path=path)
        return cattrs.structure(data, Receipt)
    except (ValueError, TypeError, KeyError, RecursionError, cattrs.BaseValidationError):
        raise UserError("verify.bad_receipt", path=path) from None


def receipt_obstacles(project: Project, change: Change, receipt: Receipt | None) -> list[Notice]:
    """Compare a change with its receipt. This needs no ledger."""
    obstacles = task_obstacles(change)
    if not receipt or receipt.change != change.name:
        return [*obstacles, Notice("verify.no_receipt")]
    if receipt.documents != change.digest():
        obstacles.append(Notice("verify.documents_changed"))
    if not receipt.files:
        return obstacles
    repository = Repository.find(project.code_root)
    if not repository:
        return [*obstacles, Notice("verify.needs_git")]
    blobs = repository.blobs(repository.snapshot(), receipt.files)
    if paths := [path for path, blob in receipt.files.items() if blobs[path] != blob]:
        obstacles.append(Notice("verify.files_changed", paths=some_of(paths)))
    return obstacles


def is_excused(receipt: Receipt, result: Result) -> bool:
    """Say whether a check had failed before the change, so that it does not count."""
    return any(check.failed_before and check.run == mask(result.run) for check in receipt.checks)
