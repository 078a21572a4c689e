"""How routing changes a ranking: the continuity guard holds a model, and setbacks raise it."""

from collections.abc import Mapping, Sequence
from typing import Literal

import attrs

import opsx_routing as routing
from opsx_host.picking._options import Cause
from opsx_routing import Band, Effort
from opsx_select import Candidate, Result


@attrs.frozen
class Steering:
    """What a session has learnt. With every switch off it is empty, and changes nothing."""

    band: Band | None = None
    #: Whether the main session is stalled.
    stalled: bool = False
    #: The model that the guard holds for each seat.
    held: Mapping[str, str] = attrs.field(factory=dict)


@attrs.frozen
class Setbacks:
    """What has gone wrong for an agent, and calls for a stronger model at its next dispatch."""

    rejections: int = 0
    stalled: bool = False
    #: The rejections that the user has since reset. A ladder keeps the rung that they led to.
    forgiven: int = 0


@attrs.frozen
class Ranking:
    """A ranking on its way to a pick."""

    result: Result
    ranking: Sequence[Candidate]
    effort: Effort | None
    causes: tuple[Cause, ...] = ()

    def holding(self, model: str | None) -> "Ranking":
        """Keep a model that is still on offer. The guard never holds one on dearer billing."""
        kept = next((c for c in self._affordable(self.ranking) if c.model == model), None)
        if kept is None or kept is self.ranking[0]:
            return self
        causes = (*self.causes, Cause("guard", "pin"))
        return Ranking(self.result, _first(kept, self.ranking), self.effort, causes)

    def escalated(
        self, steps: int, cause: Literal["cascade", "stall"], efforts: Mapping[str, Sequence[str]]
    ) -> "Ranking":
        """Go up a tier for each step: else to the next stronger model, else to more effort."""
        ranked = self
        for _ in range(steps):
            ranked = ranked._step_up(efforts)
        return attrs.evolve(ranked, causes=(*self.causes, Cause(cause, steps))) if steps else self

    def _step_up(self, efforts: Mapping[str, Sequence[str]]) -> "Ranking":
        now = self.ranking[0]
        result = self.result.pool.rank(routing.shift(now.tier, 1))
        stronger = [c for c in self._affordable(result.ranking) if _strength(c) > _strength(now)]
        if stronger:
            return Ranking(result, _first(stronger[0], result.ranking), self.effort)
        effort = self.effort and routing.raise_effort(self.effort, efforts[now.model])
        return attrs.evolve(self, effort=effort)

    def _affordable(self, ranking: Sequence[Candidate]) -> Sequence[Candidate]:
        if not self.result.pool.policy.payg_last_resort:
            return ranking
        return [candidate for candidate in ranking if candidate.billing == ranking[0].billing]


def _strength(candidate: Candidate) -> tuple[int, float]:
    return candidate.level, candidate.score or 0


def _first(chosen: Candidate, ranking: Sequence[Candidate]) -> list[Candidate]:
    return [chosen, *(candidate for candidate in ranking if candidate is not chosen)]
