"""What stands in the way of one work item's part of a batch: a repeat, or its budget."""

from collections import defaultdict
from collections.abc import Iterable

from opsx_host.batch._history import Batch
from opsx_host.batch._reviews import verdict_id
from opsx_host.errors import UserError
from opsx_host.ledger import Submitted, Verdict, WorkItem
from opsx_host.workflow import Workspace, limits_of
from opsx_render import Notice
from opsx_render.costs import count, money


class PartChecker:
    """Checks parts against the project's other batches. `again` allows a repeat."""

    def __init__(self, workspace: Workspace, others: Iterable[Batch], *, again: bool) -> None:
        self._workspace, self._again = workspace, again
        self._sent: dict[tuple[str, str], list[tuple[Batch, Submitted]]] = defaultdict(list)
        self._outstanding: dict[WorkItem | None, list[Submitted]] = defaultdict(list)
        for batch in others:
            for part in batch.parts:
                self._sent[part.purpose, part.digest].append((batch, part))
                if not batch.closed:
                    self._outstanding[_cap_holder(part)].append(part)

    def check(self, part: Submitted) -> None:
        """Refuse work that was paid for already, or that passes a cap."""
        if not self._again:
            self._check_repeat(part)
        _check_budget(self._workspace, part, self._outstanding[_cap_holder(part)])

    def _check_repeat(self, part: Submitted) -> None:
        what = part.item.name if part.purpose == "review" else Notice("batch.this_file")
        for batch, earlier in reversed(self._sent[part.purpose, part.digest]):
            if not batch.confirmed:
                raise UserError("batch.repeat_unconfirmed", what=what, id=batch.id)
            if not batch.closed:
                raise UserError("batch.repeat_outstanding", what=what, id=batch.id)
            if _was_answered(self._workspace, batch, earlier):
                raise UserError("batch.repeat_collected", what=what, id=batch.id)


def _cap_holder(part: Submitted) -> WorkItem | None:
    """Batches outside any change share one cap for as long as they are outstanding."""
    return part.item if part.item.change else None


def _was_answered(workspace: Workspace, batch: Batch, part: Submitted) -> bool:
    if part.purpose == "prompts":
        return bool(batch.closed and batch.closed.succeeded)
    ids = {verdict_id(part.provider, part.batch, job) for job, _ in part.jobs}
    verdicts = workspace.store.history(workspace.scope(part.item), Verdict)
    return any(verdict.id in ids and verdict.outcome != "unreadable" for verdict in verdicts)


def _check_budget(workspace: Workspace, part: Submitted, waiting: list[Submitted]) -> None:
    item, balance = part.item, workspace.store.balance(part.item)
    limits = limits_of(workspace.config, item, balance.cap)
    held = balance.held + sum(other.estimate for other in waiting)
    held_tokens = sum(other.tokens for other in waiting)
    for unit, word, cap, spent, promised, wanted in (
        ("usd", money, limits.money, balance.spent.billed, held, part.estimate),
        ("tokens", count, limits.tokens, balance.spent.tokens, held_tokens, part.tokens),
    ):
        if cap is not None and spent + promised + wanted > cap:
            setting = "session_usd" if unit == "usd" else unit
            fix = Notice("batch.raise_session", setting=setting)
            if item.change:
                fix = Notice("batch.raise_cap", item=item.name, unit=unit)
            raise UserError(
                f"batch.over_{unit}",
                item=item.change or Notice("batch.this_file"),
                wanted=word(wanted),
                cap=word(cap),
                spent=word(spent),
                held=word(promised),
                fix=fix,
            )
