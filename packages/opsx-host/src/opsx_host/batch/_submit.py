"""Sends a planned batch, so that one which is paid for is never forgotten or bought twice."""

import signal
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import attrs

from opsx_host.batch._checks import PartChecker
from opsx_host.batch._history import Batch, batches, confirm, drop
from opsx_host.batch._plan import Plan
from opsx_host.batch.port import Provider, Unconfirmed
from opsx_host.errors import UserError
from opsx_host.ledger import LedgerError
from opsx_host.workflow import Workspace


def submit(
    workspace: Workspace, provider: Provider, plan: Plan, tell: Callable[[Batch], None]
) -> None:
    """Create the batch. An interrupt waits until its id is saved and `tell` has had it."""
    account, attempt = provider.connect(), f"attempt-{uuid.uuid4().hex[:12]}"
    create, now = provider.stage(plan.payload), workspace.clock()
    batch = Batch(
        tuple(
            attrs.evolve(part, id=f"batch:{attempt}:{n}", at=now, attempt=attempt, account=account)
            for n, part in enumerate(plan.parts)
        )
    )
    with _interrupts_held():
        for part in batch.parts:
            if part.item.change:
                workspace.claim(part.item.change)
        workspace.store.append(batch.parts)
        try:
            # Checking after writing means that of two racing commands at least one sees the other.
            others = [other for other in batches(workspace) if other.head.attempt != attempt]
            checker = PartChecker(workspace, others, again=plan.again)
            for part in batch.parts:
                checker.check(part)
            id = create(attempt)
        except Unconfirmed as error:
            raise UserError("batch.unconfirmed", problem=error.notice, id=attempt) from None
        except UserError:
            drop(workspace, batch)
            raise
        try:
            batch = confirm(workspace, batch, id)
        except LedgerError as error:
            raise UserError("batch.unsaved", problem=error.notice, id=id, attempt=attempt) from None
        tell(batch)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put off the first Ctrl-C or request to end. A second one acts at once."""
    if threading.current_thread() is not threading.main_thread():
        # Signals interrupt only the main thread.
        yield
        return
    caught: list[int] = []

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def hold(number: int, _: object) -> None:
        caught.append(number)
        restore()

    handlers = {number: signal.signal(number, hold) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        restore()
    if caught:
        signal.raise_signal(caught[0])
