"""What stands in the way of one work item's part of a batch: a repeat, or its budget."""

from collections.abc import Sequence

from opsx_host.batch._book import Batch
from opsx_host.batch._reviews import verdict_id
from opsx_host.errors import UserError
from opsx_host.ledger import Submitted, Verdict
from opsx_host.workflow import Workspace, limits_of
from opsx_render import Notice
from opsx_render.costs import count, money


def check_part(
    workspace: Workspace, part: Submitted, others: Sequence[Batch], *, again: bool
) -> None:
    """Refuse work that was paid for already, unless it is wanted `again`, or that passes a cap."""
    if not again:
        _check_repeat(workspace, part, others)
    _check_budget(workspace, part, others)


def _check_repeat(workspace: Workspace, part: Submitted, others: Sequence[Batch]) -> None:
    for batch in reversed(others):
        for earlier in batch.parts:
            if (earlier.purpose, earlier.digest) != (part.purpose, part.digest):
                continue
            what = part.item.name if part.purpose == "review" else Notice("batch.this_file")
            if not batch.confirmed:
                raise UserError("batch.repeat_unconfirmed", what=what, id=batch.id)
            if not batch.closed:
                raise UserError("batch.repeat_outstanding", what=what, id=batch.id)
            if _was_answered(workspace, batch, earlier):
                raise UserError("batch.repeat_collected", what=what, id=batch.id)


def _was_answered(workspace: Workspace, batch: Batch, part: Submitted) -> bool:
    if part.purpose == "prompts":
        return bool(batch.closed and batch.closed.succeeded)
    ids = {verdict_id(part.provider, part.batch, job) for job, _ in part.jobs}
    verdicts = workspace.store.history(workspace.scope(part.item), Verdict)
    return any(verdict.id in ids and verdict.outcome != "unreadable" for verdict in verdicts)


def _check_budget(workspace: Workspace, part: Submitted, others: Sequence[Batch]) -> None:
    item, balance = part.item, workspace.store.balance(part.item)
    limits = limits_of(workspace.config, item, balance.cap)
    # Batches outside any change share one cap for as long as they are outstanding.
    waiting = [
        other
        for batch in others
        if not batch.closed
        for other in batch.parts
        if other.item == item or not (other.item.change or item.change)
    ]
    held = balance.held + sum(other.estimate for other in waiting)
    held_tokens = sum(other.tokens for other in waiting)
    for unit, word, cap, spent, promised, wanted in (
        ("usd", money, limits.money, balance.spent.billed, held, part.estimate),
        ("tokens", count, limits.tokens, balance.spent.tokens, held_tokens, part.tokens),
    ):
        if cap is not None and spent + promised + wanted > cap:
            raise UserError(
                f"batch.over_{unit}",
                item=item.change or Notice("batch.this_file"),
                wanted=word(wanted),
                cap=word(cap),
                spent=word(spent),
                held=word(promised),
                fix=Notice("batch.raise_cap", item=item.name, unit=unit)
                if item.change
                else Notice(
                    "batch.raise_session", setting="session_usd" if unit == "usd" else unit
                ),
            )
