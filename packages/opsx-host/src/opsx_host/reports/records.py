"""Each coder model's record in the ledger, from which the ladder learns."""

from collections import defaultdict

from opsx_host.ledger import Scope, Store, without_collection
from opsx_host.reports._first_passes import latest_changes, passes_within
from opsx_routing.budget import NANO
from opsx_routing.calibration import Attempt
from opsx_routing.ladder import Record

__all__ = ["coder_records"]

# Only the newest count, so that a model which has lost its rung is tried again some day.
_MOST_CHANGES = 100


@without_collection()
def coder_records(store: Store) -> dict[str, Record]:
    """Sum the first passes at implementation, in every project, by model."""
    by_model: dict[str, list[Attempt]] = defaultdict(list)
    for scope in Scope().narrowed_to(latest_changes(store, Scope())[:_MOST_CHANGES]):
        for attempt in passes_within(store, scope):
            if isinstance(attempt, Attempt) and attempt.author.kind == "implementation":
                by_model[attempt.author.model].append(attempt)
    return {
        model: Record(
            tries=len(attempts),
            passed=sum(attempt.passed for attempt in attempts),
            costs=tuple(attempt.own_cost / NANO for attempt in attempts if attempt.own_cost),
        )
        for model, attempts in by_model.items()
    }
