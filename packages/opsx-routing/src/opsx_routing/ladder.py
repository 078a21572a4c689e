"""The coder's ladder: the models that try a change in turn, chosen by expected cost.

- It has at most three rungs, and ends at the strongest model.
- It is expected to succeed within three points of the strongest alone. A weaker rung loses success
  whenever its wrong work gets past both the checks and the review.
- Each rung is stronger and dearer than the one before.

A stronger model is assumed to solve whatever a weaker one does, and no more of the rest than its
lead implies. That undervalues a second try, so it errs towards the strongest alone.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations

import attrs

__all__ = ["Judges", "Ladder", "Record", "Rung", "best_ladder", "expected", "learnt"]

_MOST_LOSS = 0.03
# Estimates are rough, so a rung has to earn its place.
_LEAST_SAVING = 0.05
# A task that one model has failed costs the next about this much more than the average task.
_RETRY_PREMIUM = 1.35
# Public figures count for as much as this many first passes of the user's own.
_PRIOR_SAMPLES = 10
# The value of the G-test that chance alone gives once in a hundred.
_NOISE = 6.63


@attrs.frozen
class Rung:
    """A model, the share of tasks that it solves, and the cost of one attempt."""

    model: str
    success: float
    cost: float


@attrs.frozen
class Judges:
    """The share of wrong work that the checks catch, and that the review catches of the rest."""

    checks: float = 0.5
    review: float = 0.7
    #: A review's cost, as a share of an attempt by the strongest model.
    review_cost: float = 0.3
    #: Whether the checks run first, so that their failure spares the review.
    checks_first: bool = True

    @property
    def caught(self) -> float:
        """The share of wrong work that is sent back."""
        return self.checks + (1 - self.checks) * self.review


@attrs.frozen
class Ladder:
    """Rungs, with the success and the cost that are expected of climbing them."""

    rungs: tuple[Rung, ...]
    success: float
    cost: float


@attrs.frozen
class Record:
    """A model's first passes in the user's ledger. `costs` are of those that had a price."""

    tries: int
    passed: int
    costs: Sequence[float] = ()


def expected(rungs: Sequence[Rung], judges: Judges) -> Ladder:
    """Work out what climbing some rungs, weakest first, comes to."""
    review = judges.review_cost * rungs[-1].cost
    unspared = 1 - judges.checks if judges.checks_first else 1
    success = cost = solved_before = 0.0
    sent_back = 1.0
    for rung in rungs:
        right, wrong = sent_back * (rung.success - solved_before), sent_back * (1 - rung.success)
        attempt = rung.cost * (_RETRY_PREMIUM if solved_before else 1)
        success += right
        cost += (right + wrong) * attempt + (right + wrong * unspared) * review
        solved_before, sent_back = rung.success, sent_back * judges.caught
    return Ladder(tuple(rungs), success, cost)


def best_ladder(models: Iterable[Rung], judges: Judges) -> Ladder:
    """Choose the ladder with the least expected cost. Of equal models, the first one given wins."""
    useful: list[Rung] = []
    for rung in sorted(models, key=lambda rung: (-rung.success, rung.cost)):
        if not useful or rung.cost < useful[-1].cost:
            useful.append(rung)
    strongest, *weaker = useful
    best = expected([strongest], judges)
    for count in (1, 2):
        ladders = (
            expected([*lower[::-1], strongest], judges) for lower in combinations(weaker, count)
        )
        good = [it for it in ladders if it.success >= strongest.success - _MOST_LOSS]
        cheapest = min(good, key=lambda ladder: ladder.cost, default=best)
        if cheapest.cost < best.cost * (1 - _LEAST_SAVING):
            best = cheapest
    return best


def learnt(priors: Sequence[Rung], records: Sequence[Record | None], judges: Judges) -> list[Rung]:
    """Move each model's figures towards its record, as far as the sample supports.

    Success moves only by what chance would not explain. Work that a stronger model fails is hard
    work, so the weaker models' priors fall with it. The user's changes may be of any size, so a
    cost moves by how it compares with the other models' costs on them.
    """
    pairs = list(zip(priors, records, strict=True))
    spent = sum(sum(record.costs) for rung, record in pairs if record and rung.cost)
    foreseen = sum(rung.cost * len(record.costs) for rung, record in pairs if record)
    size = spent / foreseen if spent and foreseen else 1
    moved, ease = {}, 1.0
    for rung, record in sorted(pairs, key=lambda pair: -pair[0].success):
        costs = record.costs if record and rung.cost else ()
        cost = (sum(costs) + _PRIOR_SAMPLES * rung.cost * size) / (len(costs) + _PRIOR_SAMPLES)
        moved[rung] = Rung(rung.model, _success(rung.success * ease, record, judges), cost)
        if moved[rung].success < rung.success * ease:
            ease = moved[rung].success / rung.success
    return [moved[rung] for rung in priors]


def _success(prior: float, record: Record | None, judges: Judges) -> float:
    if not record or not record.tries:
        return prior
    # A first pass also passes when it is wrong and nobody notices.
    foreseen = min(1 - (1 - prior) * judges.caught, 0.999)
    counts = ((record.passed, foreseen), (record.tries - record.passed, 1 - foreseen))
    surprise = 2 * sum(n * math.log(n / (record.tries * share)) for n, share in counts if n)
    if surprise <= _NOISE:
        return prior
    gap = record.passed / record.tries - foreseen
    weight = record.tries / (record.tries + _PRIOR_SAMPLES) * (1 - _NOISE / surprise)
    return min(max(prior + weight * gap / judges.caught, 0.01), 0.99)
