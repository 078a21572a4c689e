"""Cuts the history of a review loop into attempts: a first pass, and all that follows to approval.

- A round judges the authors who were dispatched since the last round that said anything.
- A first pass is one sample, however many authors shared it.
- Rework is never a sample, because only the harder work gets there. Its cost, and that of every
  review, goes to the first pass that made it necessary.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal

import attrs

from opsx_routing.budget import Money

#: Why an attempt says nothing about one model.
Flaw = Literal["mixed", "steered", "unjudged"]


@attrs.frozen(order=True)
class Author:
    """A model at one kind of work. `effort` is empty if the model has none."""

    kind: str
    model: str
    tier: str
    effort: str = ""


@attrs.frozen(kw_only=True)
class Work:
    """An author's run. `cost` is `None` if unknown, and `author` if another model took over."""

    author: Author | None
    cost: Money | None
    at: float = 0
    strikes: int = 0
    #: Whether difficulty or a stall chose the model, in place of the table.
    steered: bool = False


@attrs.frozen
class Review:
    """One reviewer's verdict on a round."""

    round: str
    outcome: str
    cost: Money | None


@attrs.frozen(kw_only=True)
class Attempt:
    """A first pass on a work item. `cost` includes its reviews and rework."""

    item: str
    author: Author
    passed: bool
    approved: bool
    cost: Money | None
    at: float = 0
    #: What the first pass alone cost.
    own_cost: Money | None = attrs.field(default=None, eq=False)


def judgement(outcomes: Collection[str]) -> bool | None:
    """Say whether a round approved the work, or `None` if it says nothing about it."""
    if "revise" in outcomes:
        return False
    return all(outcome == "approve" for outcome in outcomes) or None


def attempts(item: str, steps: Iterable[Work | Review], since: float = 0) -> list[Attempt | Flaw]:
    """List the attempts in one loop of one work item that began at `since` or later."""
    return [
        _attempt(item, first, run)
        for run in _runs(steps)
        if (first := _first_pass(run)) and first[0].at >= since
    ]


def passed_at_once(steps: Iterable[Work | Review]) -> bool | None:
    """Say whether no round of a loop sent work back, or `None` if none has judged any."""
    rounds = [step for run in _runs(steps) for step in run if isinstance(step, _Round)]
    return all(round.approved for round in rounds) if rounds else None


@attrs.frozen
class _Round:
    approved: bool
    cost: Money | None


def _runs(steps: Iterable[Work | Review]) -> Iterator[list[Work | _Round]]:
    """Split after each approval. A round takes the place of its first verdict."""
    placed: dict[str | int, Work | list[Review]] = {}
    for place, step in enumerate(steps):
        if isinstance(step, Work):
            placed[place] = step
        elif isinstance(reviews := placed.setdefault(step.round or place, []), list):
            reviews.append(step)
    run: list[Work | _Round] = []
    for entry in placed.values():
        if isinstance(entry, Work):
            run.append(entry)
        elif (approved := judgement([review.outcome for review in entry])) is not None:
            run.append(_Round(approved, _total([review.cost for review in entry])))
            if approved:
                yield run
                run = []
    yield run


def _first_pass(run: Sequence[Work | _Round]) -> list[Work]:
    first = []
    for step in run:
        if isinstance(step, _Round):
            break
        first.append(step)
    return first


def _attempt(item: str, first: Sequence[Work], run: Sequence[Work | _Round]) -> Attempt | Flaw:
    rounds = [step for step in run if isinstance(step, _Round)]
    if not rounds or any(work.strikes for work in first):
        return "unjudged"
    author, *others = {work.author for work in first}
    if others or author is None:
        return "mixed"
    if any(work.steered for work in first):
        return "steered"
    return Attempt(
        item=item,
        author=author,
        passed=rounds[0].approved,
        approved=rounds[-1].approved,
        cost=_total([step.cost for step in run]),
        at=first[0].at,
        own_cost=_total([work.cost for work in first]),
    )


def _total(costs: Sequence[Money | None]) -> Money | None:
    return None if None in costs else Money(sum(filter(None, costs)))
