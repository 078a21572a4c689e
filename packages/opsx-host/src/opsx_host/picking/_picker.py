"""Turns a role or an agent into a model: the table's target, then the selector's ranking."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import attrs

import opsx_routing as routing
from opsx_host.picking._market import Market
from opsx_host.picking._pins import Pin, read_pin
from opsx_render import reason_text
from opsx_routing import Agent, Effort, Role, Tier
from opsx_select import Candidate, Constraint, Pool, Result

# A provider that refuses two of its models will refuse the third.
_FALLBACKS_PER_PROVIDER = 2
_MOST_FALLBACKS = 8
_LEAST_SAVING = 1 / 3

UNCONSTRAINED = Constraint()


@attrs.frozen
class Option:
    """A model, at an effort that it supports."""

    candidate: Candidate
    effort: Effort | None

    @property
    def model(self) -> str:
        """`provider/id`."""
        return self.candidate.model

    @property
    def spec(self) -> str:
        """The model and effort, as omp's settings spell them."""
        return f"{self.model}:{self.effort}" if self.effort else self.model


@attrs.frozen
class Pick(Option):
    """The chosen option, why it was chosen, and where to turn if it fails."""

    reason: str
    source: Literal["auto", "pinned", "alias"]
    fallbacks: tuple[Option, ...] = ()


class Picker:
    """Picks from one market under one constraint."""

    def __init__(self, market: Market, constraint: Constraint = UNCONSTRAINED) -> None:
        self.market = market
        self.constraint = constraint
        self.config = config = market.config
        self.china = config.china or constraint.china
        self._table = routing.work_table(config.work_routing.profile, config.work_routing.kinds)

    def role_tier(self, role: str) -> Tier | None:
        """Return the tier that a role aims for, or `None` if it is skipped."""
        return routing.role_tier(role, self._table, self.config.model_role_tiers)

    def role(self, role: Role) -> Pick | None:
        """Pick for a role. Only `default` has an effort: the others leave that to their users."""
        effort = self._table["planning"].effort if role == "default" else None
        result = self.role_ranking(role)
        return self._pick(result, result.ranking, effort) if result else None

    def role_ranking(self, role: Role) -> Result | None:
        """Rank for a role, unless it is skipped."""
        tier = self.role_tier(role)
        return self.pool(role).rank(tier) if tier else None

    def agent(self, agent: Agent, kind: str | None = None) -> Pick | None:
        """Pick for an agent. `kind` is the kind of work that its card names."""
        pin = self.pin(agent) or Pin()
        effort = pin.effort or self._table[routing.work_kind(agent, kind)].effort
        if pin.candidate:
            return self._fixed(pin.candidate, effort, "pinned", "pinned")
        if pin.role and (aliased := self._alias(agent, pin.role, effort)):
            return aliased
        result = self.agent_ranking(agent, kind)
        return self._pick(result, _eligible(agent, result), effort)

    def agent_ranking(self, agent: Agent, kind: str | None = None) -> Result:
        """Rank for an agent, as if it were not pinned."""
        work = routing.work_kind(agent, kind)
        chosen = self.config.agent_tiers.get(agent)
        pool = self.pool(routing.ROLE_OF_AGENT[agent])
        result = pool.rank(
            chosen or self._table[work].tier, "quality" if agent in routing.CRITICS else None
        )
        row = self.config.work_routing.kinds.get(work)
        if chosen or (row and row.tier) or work == routing.work_kind(agent):
            return result
        usual = self.agent_ranking(agent)
        return usual if _saves_little(result.pick, usual.pick) else result

    def pin(self, agent: Agent) -> Pin | None:
        """Return an agent's pin, unless it has none or a constraint that names it overrides it."""
        value, scope = self.config.agents[agent], self.constraint.scope
        named = not scope or routing.ROLE_OF_AGENT[agent] in scope
        if value == "auto" or (self.constraint != UNCONSTRAINED and named):
            return None
        return read_pin(value, self.market)

    def pool(self, role: str) -> Pool:
        """Return the pool from which a role picks. Outside the scope, nothing narrows it."""
        narrowed = self.in_scope(role)
        return self.market.pool(
            self.constraint.selectors if narrowed else (),
            china=self.china and narrowed,
            domestic=self.china,
            vision=role == "vision",
        )

    def option(self, candidate: Candidate, effort: Effort | None) -> Option:
        """Clamp an effort to a model."""
        supported = self.market.rated[candidate.model].model.efforts
        return Option(candidate, effort and routing.clamp_effort(effort, supported))

    def in_scope(self, role: str) -> bool:
        """A scope narrows tier slots, so roles that share a tier move together."""
        scope = self.constraint.scope
        if not scope or role in scope:
            return True
        slots = {self.role_tier(named) for named in scope if named != "vision"}
        return role != "vision" and self.role_tier(role) in slots

    def _alias(self, agent: Agent, name: str, effort: Effort) -> Pick | None:
        conditions = self.market.conditions
        unset = name not in conditions.roles
        followed = (
            routing.FOLLOWS.get(name, "default") if unset and name not in routing.ROLES else name
        )
        role = next((role for role in routing.ROLES if role == followed), None)
        if role and role not in conditions.foreign_roles and (result := self.role_ranking(role)):
            pick = self._pick(result, _eligible(agent, result), effort)
            return pick and attrs.evolve(pick, source="alias", reason=f"@{name}, {pick.reason}")
        candidate = self.market.candidates.get(conditions.roles.get(followed) or "")
        return self._fixed(candidate, effort, "alias", f"@{name}") if candidate else None

    def _fixed(
        self, candidate: Candidate, effort: Effort, source: Literal["pinned", "alias"], reason: str
    ) -> Pick:
        return Pick(candidate, self.option(candidate, effort).effort, reason, source)

    def _pick(
        self, result: Result, ranking: Sequence[Candidate], effort: Effort | None
    ) -> Pick | None:
        if not ranking:
            return None
        best, *fallbacks = (self.option(c, effort) for c in _thinned(ranking))
        chosen = best.candidate
        gap = abs(chosen.level - routing.TIERS.index(result.tier))
        reason = reason_text(chosen.tier, gap, chosen.remaining, chosen.speed, chosen.sentinel)
        return Pick(chosen, best.effort, reason, "auto", tuple(fallbacks))


def _saves_little(light: Candidate | None, usual: Candidate | None) -> bool:
    """Light work aims lower to spend less, but one redo eats a small saving."""
    return (
        light is not None
        and usual is not None
        and light.provider == usual.provider
        and light.level < usual.level
        and 0 < usual.cost * (1 - _LEAST_SAVING) < light.cost
    )


def _eligible(agent: Agent, result: Result) -> Sequence[Candidate]:
    """A critic never fails over to another tier."""
    if agent in routing.CRITICS and result.pick:
        return [candidate for candidate in result.ranking if candidate.tier == result.pick.tier]
    return result.ranking


def _thinned(ranking: Sequence[Candidate]) -> list[Candidate]:
    seen: Counter[str] = Counter()
    kept = [ranking[0]]
    for candidate in ranking[1:]:
        seen[candidate.provider] += 1
        if seen[candidate.provider] <= _FALLBACKS_PER_PROVIDER and len(kept) <= _MOST_FALLBACKS:
            kept.append(candidate)
    return kept
