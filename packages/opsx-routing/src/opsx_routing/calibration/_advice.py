"""What past reviews say about the routing table.

For each kind of work, the table's present tier and effort are compared with every other that has
been tried enough. A rival is proposed if an approval is significantly cheaper with it, or if its
first passes are approved significantly more often and an approval costs no more. Significance is
corrected for the number of comparisons. Critique is never judged, so the critic is never lowered.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Literal, TypeVar

import attrs

from opsx_routing._scales import EFFORTS, TIERS, shift
from opsx_routing._work import Target, WorkKind
from opsx_routing.calibration._attempts import Attempt, Author
from opsx_routing.calibration._intervals import Estimate, exceeds, exceeds_as_ratio, rate, ratio

FEWEST_PASSES = 20
FEWEST_ITEMS = 8

# The chance outside each end of a 95% interval.
_TAIL = 0.025
# The chance of a false proposal, which all tests of one run share. Skewed costs make the real
# chance somewhat higher.
_RISK = 0.01
_LEAST_SAVING = 0.1
# Work that is never approved lands on a person, whose time the ledger does not price.
_MOST_EXTRA_UNAPPROVED = 0.1
# The unpriced attempts may be the dear ones, such as all that escalate to an unpriced model.
_MOST_UNPRICED = 0.05

Key = TypeVar("Key", bound=Hashable)
Reason = Literal["cheaper", "better"]


@attrs.frozen(kw_only=True)
class Record:
    """How some first passes fared. `cost` is per approval, and `None` if too much is unpriced."""

    passes: int
    items: int
    approvals: int
    unpriced: int
    first_pass: Estimate
    cost: Estimate | None


@attrs.frozen(kw_only=True)
class Advice:
    """What to do about one row of the table.

    `other` is the proposal, or else a setting worth trying. `scarce` means that the present setting
    has too few samples, and `unrivalled` that no other has enough.
    """

    kind: WorkKind
    finding: Reason | Literal["keep", "scarce", "unrivalled", "unpriced"]
    present: Target
    other: Target
    record: Record | None = None
    rival: Record | None = None

    @property
    def proposed(self) -> bool:
        """Whether the evidence supports a change."""
        return self.finding in ("cheaper", "better")


def records(tried: Iterable[Attempt]) -> dict[Author, Record]:
    """Sum up each model at each kind of work, with 95% intervals."""
    groups = _grouped(tried, lambda attempt: attempt.author)
    return {author: _record(groups[author], _TAIL) for author in sorted(groups)}


def advise(tried: Iterable[Attempt], table: Mapping[WorkKind, Target]) -> list[Advice]:
    """Judge each row of the table for whose kind of work there is a sample."""
    by_kind = _grouped(tried, lambda attempt: attempt.author.kind)
    samples = {
        kind: _split_by_setting(by_kind[kind], present)
        for kind, present in table.items()
        if kind != "critique" and kind in by_kind
    }
    pairs = sum(len(rivals) for own, rivals in samples.values() if _is_enough(own))
    tail = _RISK / (2 * max(pairs, 1))
    return [
        _advice(kind, table[kind], own, rivals, tail) for kind, (own, rivals) in samples.items()
    ]


def _split_by_setting(
    tried: Sequence[Attempt], present: Target
) -> tuple[list[Attempt], dict[Target, list[Attempt]]]:
    """Split attempts into those of the present setting, and those of each rival with enough."""
    settings = _grouped(tried, lambda attempt: (attempt.author.tier, attempt.author.effort))
    used: tuple[str, str] = (present.tier, present.effort)
    if used not in settings and (near := [a for a in tried if a.author.tier == present.tier]):
        # The model may not offer the table's effort, and run at its nearest.
        used = (present.tier, max(near, key=lambda attempt: attempt.at).author.effort)
    own = settings.pop(used, [])
    rivals = {
        Target(tier, effort or present.effort): found
        for tier in TIERS
        for effort in (None, *EFFORTS)
        if _is_enough(found := settings.get((tier, effort or ""), []))
    }
    rivals.pop(present, None)
    return own, rivals


def _advice(
    kind: WorkKind,
    present: Target,
    own: Sequence[Attempt],
    rivals: Mapping[Target, Sequence[Attempt]],
    tail: float,
) -> Advice:
    record = _record(own, _TAIL) if own else None
    struggles = present.tier in TIERS[:2] or (record and record.first_pass.value < 0.7)
    step = 1 if struggles and present.tier != "top" else -1
    trial = Target(shift(present.tier, step), present.effort)
    advice = Advice(kind=kind, finding="scarce", present=present, other=trial, record=record)
    if not record or not _is_enough(own):
        return advice
    if not rivals:
        return attrs.evolve(advice, finding="unrivalled")
    strict = _record(own, tail)
    tested = {target: _record(found, tail) for target, found in rivals.items()}
    costs = {target: rival.cost.value for target, rival in tested.items() if rival.cost}
    if not strict.cost or not costs:
        return attrs.evolve(advice, finding="unpriced")
    for target in sorted(costs, key=costs.__getitem__):
        if reason := _beats(tested[target], strict):
            rival = _record(rivals[target], _TAIL)
            return attrs.evolve(advice, finding=reason, other=target, rival=rival)
    return attrs.evolve(advice, finding="keep")


def _beats(rival: Record, own: Record) -> Reason | None:
    finishes = rival.approvals / rival.passes - own.approvals / own.passes
    if not rival.cost or not own.cost or finishes < -_MOST_EXTRA_UNAPPROVED:
        return None
    saves = rival.cost.value <= own.cost.value * (1 - _LEAST_SAVING)
    if saves and exceeds_as_ratio(own.cost, rival.cost):
        return "cheaper"
    if rival.cost.value <= own.cost.value and exceeds(rival.first_pass, own.first_pass):
        return "better"
    return None


def _is_enough(tried: Sequence[Attempt]) -> bool:
    return len(tried) >= FEWEST_PASSES and len({attempt.item for attempt in tried}) >= FEWEST_ITEMS


def _record(tried: Sequence[Attempt], tail: float) -> Record:
    items = _grouped(tried, lambda attempt: attempt.item).values()
    priced = [[attempt for attempt in item if attempt.cost is not None] for item in items]
    unpriced = len(tried) - sum(map(len, priced))
    costs = [
        (sum(a.cost or 0 for a in item), sum(a.approved for a in item)) for item in priced if item
    ]
    return Record(
        passes=len(tried),
        items=len(items),
        approvals=sum(attempt.approved for attempt in tried),
        unpriced=unpriced,
        first_pass=rate([(sum(a.passed for a in item), len(item)) for item in items], tail),
        cost=ratio(costs, tail) if unpriced <= math.floor(_MOST_UNPRICED * len(tried)) else None,
    )


def _grouped(tried: Iterable[Attempt], key: Callable[[Attempt], Key]) -> dict[Key, list[Attempt]]:
    groups = defaultdict(list)
    for attempt in tried:
        groups[key(attempt)].append(attempt)
    return dict(groups)
