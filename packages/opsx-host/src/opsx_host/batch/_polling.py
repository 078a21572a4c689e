"""Asks a provider about a batch, waits for it, cancels it, or finds one whose id was lost."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence

import attrs

from opsx_host.batch._history import Batch, batches, confirm
from opsx_host.batch.port import Progress, Provider, Unavailable
from opsx_host.errors import UserError
from opsx_host.workflow import Workspace
from opsx_render import Notice
from opsx_render.batch import BatchRow

# How far this machine's clock and the provider's may differ, and how long an upload may take.
_SKEW, _UPLOAD = 600, 3600
_FIRST_PAUSE, _LONGEST_PAUSE, _SLOWING = 1.0, 60.0, 1.5
_MOST_FAILURES = 15


@attrs.frozen
class BatchStatus:
    """A batch, with what its provider says of it or the reason why that is unknown."""

    batch: Batch
    progress: Progress | None = None
    problem: Notice | None = None
    #: Whether the problem may pass.
    passing: bool = False

    @property
    def state(self) -> str:
        """The provider's word for the batch, unless the ledger knows better."""
        if self.batch.collected:
            return "collected"
        if self.progress:
            return self.progress.state
        if self.batch.closed:
            return "forgotten"
        return "unknown" if self.batch.confirmed else "unconfirmed"

    @property
    def row(self) -> BatchRow:
        """The batch as it is shown."""
        batch, head, closed = self.batch, self.batch.head, self.batch.closed
        counts = closed if batch.collected else self.progress
        return BatchRow(
            id=batch.id,
            provider=head.provider,
            model=head.model,
            purpose=head.purpose,
            changes=tuple(part.item.change for part in batch.parts if part.item.change),
            submitted=head.at,
            state=self.state,
            requests=batch.requests,
            succeeded=counts.succeeded if counts else 0,
            failed=counts.failed if counts else 0,
            estimate=sum(part.estimate for part in batch.parts),
            billed=closed.billed if closed and batch.collected else None,
            error=self.progress.error if self.progress else "",
        )


@attrs.frozen
class Poller:
    """One project's batches at their providers."""

    workspace: Workspace
    providers: Mapping[str, Provider]
    sleep: Callable[[float], None] = time.sleep

    def provider(self, batch: Batch) -> Provider:
        """Return a batch's provider, ready for use."""
        provider = self.providers[batch.head.provider]
        provider.connect()
        return provider

    def look(self, batch: Batch) -> BatchStatus:
        """Ask how a batch stands. An attempt is first looked for among the account's batches."""
        try:
            if not batch.confirmed:
                batch = self._recovered(batch)
            return BatchStatus(batch, self.provider(batch).progress(batch.id))
        except UserError as error:
            return BatchStatus(batch, None, self._why(batch, error), isinstance(error, Unavailable))

    def watch(self, statuses: Sequence[BatchStatus]) -> Iterator[Sequence[BatchStatus]]:
        """Look again, ever less often, until no batch is running. A short outage is waited out."""
        pause, failures = _FIRST_PAUSE, 0
        yield statuses
        while any(map(_is_pending, statuses)) and failures < _MOST_FAILURES:
            self.sleep(pause)
            statuses = [self.look(it.batch) if _is_pending(it) else it for it in statuses]
            answered = any(it.progress and not it.progress.over for it in statuses)
            pause = min(pause * _SLOWING, _LONGEST_PAUSE)
            failures = 0 if answered else failures + 1
            yield statuses

    def cancel(self, batch: Batch) -> BatchStatus:
        """Ask the provider to stop a batch, if it is still running."""
        seen = self.look(batch)
        if not seen.progress:
            raise UserError("batch.problem", problem=seen.problem)
        if seen.progress.state != "running":
            return seen
        return BatchStatus(seen.batch, self.provider(batch).cancel(seen.batch.id))

    def adopt(self, attempt: Batch, id: str) -> BatchStatus:
        """Take the user's word that a batch at the provider is the one that an attempt created."""
        if attempt.confirmed:
            raise UserError("batch.not_attempt", id=attempt.id)
        progress = self.provider(attempt).progress(id)
        if not self._may_be(attempt, progress):
            raise UserError("batch.no_match", id=id, attempt=attempt.id)
        return BatchStatus(confirm(self.workspace, attempt, progress.id), progress)

    def _recovered(self, attempt: Batch) -> Batch:
        recent = self.provider(attempt).recent(attempt.head.at - _SKEW)
        alike = [
            progress
            for progress in recent
            if progress.created <= attempt.head.at + _UPLOAD and self._may_be(attempt, progress)
        ]
        # Without a tag, a batch of the same size may be a colleague's, so the user must say.
        if tagged := [progress for progress in alike if progress.tag]:
            return confirm(self.workspace, attempt, tagged[0].id)
        if alike:
            raise UserError("batch.lookalikes", id=attempt.id, alike=[it.id for it in alike])
        raise UserError("batch.not_found", id=attempt.id, provider=attempt.head.provider)

    def _may_be(self, attempt: Batch, progress: Progress) -> bool:
        if progress.tag is not None:
            return progress.tag == attempt.head.attempt
        return progress.total == attempt.requests and all(
            batch.id != progress.id for batch in batches(self.workspace)
        )

    def _why(self, batch: Batch, error: UserError) -> Notice:
        try:
            account = self.providers[batch.head.provider].connect()
        except UserError:
            return error.notice
        if account == batch.head.account:
            return error.notice
        return Notice("batch.other_key", problem=error.notice, id=batch.id)


def _is_pending(status: BatchStatus) -> bool:
    return not status.progress.over if status.progress else status.passing
