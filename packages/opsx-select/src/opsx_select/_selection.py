"""Screening, ranking, and the explanations that are worked out only when asked for."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

import attrs

from opsx_select._candidate import LEVELS, TIERS, Candidate, Tier
from opsx_select._errors import require_flag, require_one_of, wrong
from opsx_select._filters import FILTERS, STEPS, Filter, FilterName
from opsx_select._order import KeyName, RankingInput, arrange, rows
from opsx_select._policy import PREFERENCES, Policy, Preference

_DEFAULT_POLICY = Policy()

# A filter, the candidates that reached it, and those that passed.
_Step = tuple[Filter, Sequence[Candidate], Sequence[Candidate]]


@attrs.frozen
class Loss:
    """Why a candidate is not the pick: the filter or key `on` which it lost, and `to` whom."""

    candidate: Candidate
    stage: Literal["filter", "key"]
    on: FilterName | KeyName
    to: Candidate | None = None


@attrs.frozen(eq=False)
class Pool:
    """The candidates that passed the filters, in no particular order, ready to be ranked."""

    candidates: tuple[Candidate, ...]
    policy: Policy
    _steps: Sequence[_Step] = attrs.field(repr=False, alias="steps")

    def rank(self, tier: Tier, preference: Preference | None = None) -> "Result":
        """Order the pool for a target tier, under the policy's preference unless one is given."""
        require_one_of("tier", tier, TIERS)
        if preference is None:
            preference = self.policy.quality_preference
        require_one_of("preference", preference, PREFERENCES)
        inputs = RankingInput(self.candidates, LEVELS[tier], self.policy, preference)
        keys = arrange(inputs)
        table = rows(inputs, keys)
        return Result(min(table)[-1] if table else None, tier, keys, self, table)

    def reaching(self, name: FilterName) -> tuple[Candidate, ...]:
        """Return the candidates that passed every filter before the named one."""
        require_one_of("filter", name, FILTERS)
        later = FILTERS[FILTERS.index(name) :]
        return next(tuple(before) for step, before, _ in self._steps if step.name in later)

    @cached_property
    def losses(self) -> tuple[Loss, ...]:
        """Each candidate that a filter removed, by filter and then by name."""
        losses: list[Loss] = []
        for step, before, after in self._steps:
            if dropped := sorted(_dropped(before, after), key=lambda c: (c.provider, c.id, c)):
                rival = step.rivals(before) if step.rivals else None
                losses += [Loss(c, "filter", step.name, rival and rival(c)) for c in dropped]
        return tuple(losses)

    @cached_property
    def earliest_reset(self) -> float | None:
        """The first time at which a candidate that lacks nothing but quota gets it back."""
        waiting: Sequence[Candidate] = ()
        for step, before, after in self._steps:
            if step.name == "exhausted":
                waiting = list(_dropped(before, after))
            elif step.rivals is None:
                waiting = step.keep(waiting, self.policy)
        return min((c.resets_at for c in waiting if c.resets_at is not None), default=None)


@attrs.frozen(eq=False)
class Result:
    """The pick for one tier, or `None` if nothing passed the filters, and the keys that applied."""

    pick: Candidate | None
    tier: Tier
    keys: tuple[KeyName, ...]
    pool: Pool = attrs.field(repr=False)
    _rows: Sequence[tuple[Any, ...]] = attrs.field(repr=False, alias="rows")

    @cached_property
    def ranking(self) -> tuple[Candidate, ...]:
        """The whole pool, best first."""
        return tuple([row[-1] for row in self._sorted_rows])

    @property
    def decided_by(self) -> KeyName | None:
        """The key on which the pick beat the runner-up, if there is one."""
        return self._lost_on(1) if len(self.ranking) > 1 else None

    @property
    def earliest_reset(self) -> float | None:
        """The first time at which a candidate that lacks nothing but quota gets it back."""
        return self.pool.earliest_reset

    @cached_property
    def losses(self) -> tuple[Loss, ...]:
        """Every candidate but the pick: the runners-up in order, then those filtered out."""
        ranked = (
            Loss(self.ranking[place], "key", self._lost_on(place), self.pick)
            for place in range(1, len(self.ranking))
        )
        return (*ranked, *self.pool.losses)

    def why(self, model: Candidate | str) -> Loss | None:
        """Explain one candidate, or one `provider/id`. The pick gives `None`.

        Raises:
            InvalidInput: If it was not among the candidates.
        """
        if self.pick is not None and model in (self.pick, self.pick.model):
            return None
        for loss in self.losses:
            if model in (loss.candidate, loss.candidate.model):
                return loss
        raise wrong("model", "one of the candidates", model)

    @cached_property
    def _sorted_rows(self) -> list[tuple[Any, ...]]:
        return sorted(self._rows)

    def _lost_on(self, place: int) -> KeyName:
        values = zip(self.keys, self._sorted_rows[0], self._sorted_rows[place], strict=False)
        return next((key for key, best, own in values if best != own), "name")


def screen(
    candidates: Iterable[Candidate], policy: Policy = _DEFAULT_POLICY, vision: bool = False
) -> Pool:
    """Apply the filters once, to rank what is left for any number of tiers."""
    if not isinstance(policy, Policy):
        raise wrong("policy", "a Policy", policy)
    require_flag("vision", vision)
    if not isinstance(candidates, Iterable):
        raise wrong("candidates", "a list of Candidate objects", candidates)
    pool: Sequence[Candidate] = tuple(candidates)
    for kind in set(map(type, pool)):
        if not issubclass(kind, Candidate):
            raise wrong("each candidate", "a Candidate", next(c for c in pool if type(c) is kind))
    steps = []
    for step in STEPS:
        if step.name == "vision" and not vision:
            continue
        before, pool = pool, step.keep(pool, policy)
        steps.append((step, before, pool))
    return Pool(tuple(pool), policy, steps)


def select(
    candidates: Iterable[Candidate],
    tier: Tier,
    policy: Policy = _DEFAULT_POLICY,
    *,
    vision: bool = False,
) -> Result:
    """Filter the candidates and rank them for a target tier."""
    return screen(candidates, policy, vision).rank(tier)


def _dropped(before: Sequence[Candidate], after: Sequence[Candidate]) -> Iterator[Candidate]:
    kept = set(map(id, after))
    return (c for c in before if id(c) not in kept)
