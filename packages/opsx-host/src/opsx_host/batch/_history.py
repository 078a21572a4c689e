"""A project's batches, as the ledger has them."""

from collections import defaultdict

import attrs

from opsx_host.errors import UserError
from opsx_host.ledger import Collected, Submitted
from opsx_host.workflow import Workspace

_SHORTEST_ID = 4


@attrs.frozen
class Batch:
    """One submission: a part for each work item, and how it was closed, if it was."""

    parts: tuple[Submitted, ...]
    closed: Collected | None = None

    @property
    def head(self) -> Submitted:
        """Any part, for what they all share."""
        return self.parts[0]

    @property
    def confirmed(self) -> bool:
        """Whether the provider is known to have created it."""
        return bool(self.head.batch)

    @property
    def id(self) -> str:
        """The provider's id, or the attempt's until that is known."""
        return self.head.batch or self.head.attempt

    @property
    def collected(self) -> bool:
        """Whether its results are booked."""
        return self.closed is not None and not self.closed.dropped

    @property
    def requests(self) -> int:
        """How many requests it has."""
        return sum(len(part.jobs) for part in self.parts)


def batches(workspace: Workspace) -> list[Batch]:
    """List the batches that exist or may exist, oldest first."""
    parts: defaultdict[str, dict[str, Submitted]] = defaultdict(dict)
    closings: dict[str, Collected] = {}
    for event in workspace.store.history(workspace.scope(), Submitted, Collected):
        if isinstance(event, Submitted):
            known = parts[event.attempt or event.batch]
            if event.batch or event.item.name not in known:
                known[event.item.name] = event
        elif isinstance(event, Collected):
            key = event.attempt or event.batch
            if not event.dropped or key not in closings:
                closings[key] = event
    found = (Batch(tuple(known.values()), closings.get(key)) for key, known in parts.items())
    return [batch for batch in found if batch.confirmed or not batch.closed]


def find(workspace: Workspace, id: str) -> Batch:
    """Return the batch that has this id, or the only one whose id starts or ends so."""
    wanted, known = id.strip(), batches(workspace)
    found = [batch for batch in known if wanted in (batch.id, batch.head.attempt)]
    if not found and len(wanted) >= _SHORTEST_ID:
        found = [b for b in known if b.id.startswith(wanted) or b.id.endswith(wanted)]
    if len(found) != 1:
        raise UserError("batch.no_batch", id=id)
    return found[0]


def confirm(workspace: Workspace, batch: Batch, id: str) -> Batch:
    """Save the id that the provider gave an attempt."""
    parts = tuple(attrs.evolve(part, id=f"{part.id}:sent", batch=id) for part in batch.parts)
    workspace.store.append(parts)
    return Batch(parts)


def drop(workspace: Workspace, batch: Batch) -> Batch:
    """Stop counting a batch against budgets."""
    head = batch.head
    event = Collected(
        id=f"batch:{head.attempt or head.batch}:dropped",
        at=workspace.clock(),
        item=head.item,
        batch=head.batch,
        attempt=head.attempt,
        dropped=True,
    )
    workspace.store.append([event])
    return Batch(batch.parts, event)
