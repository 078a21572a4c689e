"""Turns a role or an agent into a model: the table's target, then the selector's ranking."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

import attrs

import opsx_routing as routing
from opsx_host.picking._available import AvailableModels
from opsx_host.picking._ladder import coder_ladder
from opsx_host.picking._options import Cause, Option, Pick
from opsx_host.picking._pins import Pin, read_pin
from opsx_host.picking._steering import Ranking, Setbacks
from opsx_render import reason_text
from opsx_render.ladder import LadderView
from opsx_routing import Agent, Effort, Role, Tier
from opsx_select import Candidate, Constraint, Pool, Result

# A provider that refuses two of its models will refuse the third.
_FALLBACKS_PER_PROVIDER = 2
_MOST_FALLBACKS = 8
_MOST_SIBLINGS = 2
_MOST_RUNGS = 3
_LEAST_SAVING = 1 / 3

_ROLE_OF: dict[str, str] = dict(routing.ROLE_OF_AGENT.items())

UNCONSTRAINED = Constraint()
NO_SETBACKS = Setbacks()


class Picker:
    """Picks from the available models, under one constraint."""

    def __init__(self, available: AvailableModels, constraint: Constraint = UNCONSTRAINED) -> None:
        self.available = available
        self.constraint = constraint
        self.config = config = available.config
        self.china = config.china or constraint.china
        self._steering = available.conditions.steering
        self._table = routing.work_table(config.work_routing.profile, config.work_routing.kinds)
        #: The roles that the constraint names. The planner's is `default`.
        self.scope = tuple(
            dict.fromkeys("default" if name == "planner" else name for name in constraint.scope)
        )
        self._floors: dict[Agent, Tier | None] = {}

    def role_tier(self, role: str) -> Tier | None:
        """Return the tier that a role aims for, or `None` if it is skipped."""
        return routing.role_tier(role, self._table, self.config.model_role_tiers)

    def role(self, role: Role) -> Pick | None:
        """Pick for a role. Only `default` has an effort: the others leave that to their users."""
        effort = self._table["planning"].effort if role == "default" else None
        pick = self._role(role, effort)
        return self._or_awaited(pick, lambda picker: picker._role(role, effort))

    def role_ranking(self, role: Role, *, steered: bool = True) -> Result | None:
        """Rank for a role, unless it is skipped."""
        tier, offset = self.role_tier(role), self._offset if steered else 0
        return self.pool(role).rank(routing.shift(tier, offset)) if tier else None

    def agent(
        self, agent: Agent, kind: str | None = None, setbacks: Setbacks = NO_SETBACKS
    ) -> Pick | None:
        """Pick for an agent. `kind` is the kind of work that its card names."""
        pick = self._agent(agent, kind, setbacks, self.floor(agent))
        if pick and pick.source == "pinned":
            return pick
        return self._or_awaited(
            pick, lambda picker: picker._agent(agent, kind, setbacks, self.floor(agent))
        )

    def ladder(self) -> list[Pick]:
        """List the coder's picks at implementation, as one rejection follows another."""
        picks: dict[str, Pick] = {}
        for rejections in range(_MOST_RUNGS):
            if pick := self.agent("coder", setbacks=Setbacks(rejections)):
                picks.setdefault(pick.model, pick)
        return list(picks.values())

    @cached_property
    def by_cost(self) -> LadderView | None:
        """The ladder of least expected cost, unless the user's settings say how the coder picks."""
        work = self.config.work_routing
        row = work.kinds.get("implementation")
        if (
            self.pin("coder")
            or "coder" in self.config.agent_tiers
            or row
            or work.profile != "cascade"
        ):
            return None
        by_tier = self.agent_ranking("coder").pick
        return coder_ladder(self.available, self.pool("coder"), by_tier) if by_tier else None

    def floor(self, agent: Agent) -> Tier | None:
        """Return the lowest tier whose approval counts: the pick's, were nothing down or spent."""
        if agent not in routing.CRITICS:
            return None
        if agent not in self._floors:
            pick = Picker(self.available.rested(), self.constraint)._agent(agent, None, NO_SETBACKS)
            self._floors[agent] = pick.candidate.tier if pick else None
        return self._floors[agent]

    def awaited(self, agent: Agent) -> list[Candidate]:
        """List the models at a reviewer's floor, whether or not they can be used now."""
        pool = Picker(self.available.rested(), self.constraint).pool(agent)
        return _at_floor(pool.reaching("superseded"), self.floor(agent))

    def agent_ranking(
        self, agent: Agent, kind: str | None = None, *, rejected: bool = False
    ) -> Result:
        """Rank for an agent, as if it were not pinned. No band lowers work that was `rejected`."""
        work = routing.work_kind(agent, kind)
        chosen = self.config.agent_tiers.get(agent)
        offset = max(self._offset, 0 if rejected else -1) if self._is_steered(agent) else 0
        result = self.pool(agent).rank(
            routing.shift(chosen or self._table[work].tier, offset),
            "quality" if agent in routing.CRITICS else None,
        )
        row = self.config.work_routing.kinds.get(work)
        if chosen or (row and row.tier) or work == routing.work_kind(agent):
            return result
        usual = self.agent_ranking(agent)
        return usual if _saves_little(result.pick, usual.pick) else result

    def pin(self, agent: Agent) -> Pin | None:
        """Return an agent's pin, unless it has none or a constraint that names it overrides it."""
        value = self.config.agents[agent]
        scope = self.constraint.scope if agent in routing.CRITICS else self.scope
        named = not scope or routing.ROLE_OF_AGENT[agent] in scope
        if value == "auto" or (self.constraint != UNCONSTRAINED and named):
            return None
        return read_pin(value, self.available)

    def pool(self, role: str) -> Pool:
        """Return a role's or an agent's pool. Outside the scope, nothing narrows it."""
        narrowed = self.in_scope(role)
        return self.available.pool(
            self.constraint.selectors if narrowed else (),
            china=self.china and narrowed,
            domestic=self.china,
            vision=role == "vision",
        )

    def option(self, candidate: Candidate, effort: Effort | None) -> Option:
        """Clamp an effort to a model."""
        supported = self.available.rated[candidate.model].model.efforts
        return Option(candidate, effort and routing.clamp_effort(effort, supported))

    def in_scope(self, role: str) -> bool:
        """A scope narrows tier slots, so roles that share a tier move together.

        Only a scope that names the reviewers, or their role, narrows them.
        """
        if role in routing.CRITICS:
            return not self.scope or "default" in self.constraint.scope
        scope, role = self.scope, _ROLE_OF.get(role, role)
        if not scope or role in scope:
            return True
        slots = {self.role_tier(named) for named in scope if named != "vision"}
        return role != "vision" and self.role_tier(role) in slots

    @property
    def _offset(self) -> int:
        return routing.band_offset(self._steering.band or "standard")

    def _is_steered(self, agent: Agent) -> bool:
        return agent not in routing.CRITICS and agent not in self.config.agent_tiers

    def _agent(
        self, agent: Agent, kind: str | None, setbacks: Setbacks, floor: Tier | None = None
    ) -> Pick | None:
        pin, work = self.pin(agent) or Pin(), routing.work_kind(agent, kind)
        effort = pin.effort or self._table[work].effort
        if pin.candidate:
            return self._fixed(pin.candidate, effort, "pinned", "pinned")
        if pin.role and (aliased := self._alias(agent, pin.role, effort, floor)):
            return aliased
        steps = routing.cascade(self.config.work_routing.profile, work, setbacks.rejections)
        # An easy prompt aims below the ladder, until its work is rejected.
        if work == "implementation" and self.by_cost and (self._offset >= 0 or steps):
            return self._on_ladder(self.by_cost, effort, setbacks)
        result = self.agent_ranking(agent, kind, rejected=steps > 0)
        if not self._is_steered(agent):
            return self._pick(Ranking(result, _at_floor(result.ranking, floor), effort))
        stalled = setbacks.stalled or (agent == "planner" and self._steering.stalled)
        return self._steered(seat_of(agent, kind), result, effort, steps, stalled=stalled)

    def _on_ladder(self, ladder: LadderView, effort: Effort, setbacks: Setbacks) -> Pick | None:
        """Each rejection, stall or harder band goes up a rung. Past the last, the effort rises."""
        band, steps = self._steering.band, setbacks.rejections + setbacks.forgiven
        rises = [Cause("cascade", steps), Cause("stall", int(setbacks.stalled))]
        rises = [cause for cause in rises if cause.value]
        raised, last = steps + setbacks.stalled, len(ladder.rungs) - 1
        start = min(max(self._offset, 0), last)
        rung = self.available.rated[ladder.rungs[min(start + raised, last)].model]
        for _ in range(start + raised - last):
            effort = routing.raise_effort(effort, rung.model.efforts)
        chosen = self.available.candidates[rung.model.selector]
        result = self.pool("coder").rank(chosen.tier)
        ranking = [chosen, *(other for other in result.ranking if other.model != chosen.model)]
        ranked = Ranking(result, ranking, effort, (Cause("band", band),) if band else ())
        if not rises:
            return self._pick(ranked.holding(self._steering.held.get("coder")))
        return self._pick(attrs.evolve(ranked, causes=(*ranked.causes, *rises)))

    def _or_awaited(
        self, pick: Pick | None, choose: Callable[["Picker"], Pick | None]
    ) -> Pick | None:
        """Where the user would rather wait, give a plan that is away instead of a billed model."""
        if self.config.when_plans_run_out != "wait":
            return pick
        if pick and pick.candidate.billing == "plan":
            on_plans = tuple(it for it in pick.fallbacks if it.candidate.billing == "plan")
            return attrs.evolve(pick, fallbacks=on_plans)
        rested = choose(Picker(self.available.rested(("not_allowed",)), self.constraint))
        if not rested or rested.candidate.billing != "plan":
            return pick
        awaited = [it.model for it in rested.options if it.candidate.billing == "plan"]
        return attrs.evolve(rested, fallbacks=(), awaited=tuple(awaited))

    def _role(self, role: Role, effort: Effort | None) -> Pick | None:
        result, stalled = self.role_ranking(role), role == "default" and self._steering.stalled
        return self._steered(f"@{role}", result, effort, 0, stalled=stalled) if result else None

    def _steered(
        self, seat: str, result: Result, effort: Effort | None, steps: int, *, stalled: bool
    ) -> Pick | None:
        band = self._steering.band
        ranked = Ranking(result, result.ranking, effort, (Cause("band", band),) if band else ())
        ranked = ranked.holding(self._steering.held.get(seat))
        if ranked.ranking and (steps or stalled):
            efforts = {name: rated.model.efforts for name, rated in self.available.rated.items()}
            ranked = ranked.escalated(steps, "cascade", efforts).escalated(
                int(stalled), "stall", efforts
            )
        return self._pick(ranked)

    def _alias(self, agent: Agent, name: str, effort: Effort, floor: Tier | None) -> Pick | None:
        conditions = self.available.conditions
        unset = name not in conditions.roles
        followed = (
            routing.FOLLOWS.get(name, "default") if unset and name not in routing.ROLES else name
        )
        role = next((role for role in routing.ROLES if role == followed), None)
        result = self.role_ranking(role, steered=False) if role else None
        if role and result and role not in conditions.foreign_roles:
            ranked = self.pool(agent).rank(result.tier)
            pick = (
                self._pick(Ranking(ranked, _at_floor(ranked.ranking, floor), effort))
                if agent in routing.CRITICS
                else self._role(role, effort)
            )
            return pick and attrs.evolve(pick, source="alias", reason=f"@{name}, {pick.reason}")
        candidate = self.available.candidates.get(conditions.roles.get(followed) or "")
        return self._fixed(candidate, effort, "alias", f"@{name}") if candidate else None

    def _fixed(
        self, candidate: Candidate, effort: Effort, source: Literal["pinned", "alias"], reason: str
    ) -> Pick:
        return Pick(candidate, self.option(candidate, effort).effort, reason, source)

    def _pick(self, ranked: Ranking) -> Pick | None:
        if not ranked.ranking:
            return None
        ranking = ranked.ranking
        if self.config.when_plans_run_out == "wait":
            ranking = sorted(ranking, key=lambda candidate: candidate.billing != "plan")
        first, *others = _thinned(ranking)
        ranking = [first, *_siblings(first, ranked.result.pool), *others]
        best, *fallbacks = (self.option(c, ranked.effort) for c in ranking)
        chosen = best.candidate
        gap = abs(chosen.level - routing.TIERS.index(ranked.result.tier))
        figures = reason_text(chosen.tier, gap, chosen.remaining, chosen.speed, chosen.sentinel)
        reason = ", ".join([figures, *map(str, ranked.causes)])
        return Pick(chosen, best.effort, reason, "auto", tuple(fallbacks), ranked.causes)


def seat_of(agent: Agent, kind: str | None) -> str:
    """Name an agent at one kind of work."""
    work = routing.work_kind(agent, kind)
    return agent if work == routing.work_kind(agent) else f"{agent}:{work}"


def _saves_little(light: Candidate | None, usual: Candidate | None) -> bool:
    """Light work aims lower to spend less, but one redo eats a small saving."""
    return (
        light is not None
        and usual is not None
        and light.provider == usual.provider
        and light.level < usual.level
        and 0 < usual.cost * (1 - _LEAST_SAVING) < light.cost
    )


def _at_floor(ranking: Sequence[Candidate], floor: Tier | None) -> list[Candidate]:
    return [c for c in ranking if floor is None or not routing.is_below(c.tier, floor)]


def _siblings(pick: Candidate, pool: Pool) -> list[Candidate]:
    """List a plan's other models of the pick's tier, which the filters drop in its favour."""
    same = [
        candidate
        for candidate in (pool.reaching("superseded") if pick.billing == "plan" else ())
        if (candidate.provider, candidate.tier) == (pick.provider, pick.tier)
        and candidate.billing == "plan"
        and candidate.model != pick.model
    ]
    same.sort(key=lambda candidate: (-(candidate.score or 0), candidate.cost, candidate.id))
    return same[:_MOST_SIBLINGS]


def _thinned(ranking: Sequence[Candidate]) -> list[Candidate]:
    seen: Counter[str] = Counter()
    kept = [ranking[0]]
    for candidate in ranking[1:]:
        seen[candidate.provider] += 1
        if seen[candidate.provider] <= _FALLBACKS_PER_PROVIDER and len(kept) <= _MOST_FALLBACKS:
            kept.append(candidate)
    return kept
