"""A whole selection: the four roles, the four agents, and what the user should know about it."""

import math
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import attrs

from opsx_host.picking._options import Pick
from opsx_host.picking._picker import Picker
from opsx_render import Notice
from opsx_routing import AGENTS, CRITICS, ROLES, Agent, Role, is_below
from opsx_select import Globs


@attrs.frozen
class Selection:
    """A role that is skipped, or for which nothing is left, has `None`."""

    roles: Mapping[Role, Pick | None]
    agents: Mapping[Agent, Pick | None]
    warnings: tuple[Notice, ...]

    @property
    def seats(self) -> dict[str, Pick]:
        """Every pick, by agent or `@role`."""
        roles = {f"@{role}": pick for role, pick in self.roles.items() if pick}
        return roles | {agent: pick for agent, pick in self.agents.items() if pick}

    def role_of(self, model: str | None) -> Role | None:
        """Return the first role whose pick is this model."""
        roles = (role for role, pick in self.roles.items() if pick and pick.model == model)
        return next(roles, None)


def select_all(picker: Picker) -> Selection:
    """Pick for every role and agent."""
    roles = {role: picker.role(role) for role in ROLES}
    agents = {agent: picker.agent(agent) for agent in AGENTS}
    if not picker.available.candidates:
        return Selection(roles, agents, (Notice("picking.no_models"),))
    warnings = (
        *_empty_seats(picker, roles, agents),
        *_unknown_pins(picker, agents),
        *_absent_critics(picker, agents),
        *_weak_critics(picker, agents),
        *(
            Notice("picking.sentinel_drift", model=m)
            for m, ok in sentinels(picker).items()
            if not ok
        ),
    )
    return Selection(roles, agents, tuple(dict.fromkeys(warnings)))


def sentinels(picker: Picker) -> dict[str, bool]:
    """Say of each declared sentinel whether it is among the candidates.

    One whose provider is absent, excluded or outside the allowlist has not drifted, and is left
    out.
    """
    config = picker.config
    if not config.provider_auto:
        return {}
    pool, allowed = picker.pool("default"), Globs(config.model_allowlist or "*")
    listed = {c.provider for c in picker.available.candidates.values()}
    competing = {c.provider for c in pool.reaching("provider_models")}
    live = {c.provider for c in pool.reaching("unreachable") if c.sentinel}
    return {
        f"{provider}/{id}": provider in live
        for provider, id in config.provider_auto.items()
        if provider in listed.difference(config.excluded_providers)
        and (provider in competing or allowed.matches(provider, id))
    }


def metered_seats(picker: Picker, seats: Mapping[str, Pick]) -> dict[str, str]:
    """Return the model of each seat that is on metered billing although the user has a plan."""
    if all(rated.billing != "plan" for rated in picker.available.rated.values()):
        return {}
    return {
        seat: pick.model
        for seat, pick in seats.items()
        if pick.candidate.billing == "payg" and pick.source != "pinned"
    }


def metered_notice(picker: Picker, seats: Mapping[str, Pick]) -> Notice | None:
    """Name those seats."""
    metered = metered_seats(picker, seats)
    models = tuple(dict.fromkeys(metered.values()))
    return Notice("picking.metered", seats=tuple(metered), models=models) if metered else None


def reset_time(seconds: float) -> datetime:
    """Round up to the minute, so that the quota is back by the time shown."""
    return datetime.fromtimestamp(math.ceil(seconds / 60) * 60, UTC)


def _empty_seats(
    picker: Picker, roles: Mapping[Role, Pick | None], agents: Mapping[Agent, Pick | None]
) -> Iterator[Notice]:
    empty: dict[str, str] = {
        f"@{role}": role for role in ROLES if not roles[role] and picker.role_tier(role)
    }
    empty |= {a: a for a in AGENTS if not agents[a] and not picker.pool(a).candidates}
    if list(empty) == ["@vision"]:
        yield Notice("picking.no_vision")
    elif resets := [at for role in empty.values() if (at := picker.pool(role).earliest_reset)]:
        yield Notice("picking.no_pick_until", seats=tuple(empty), time=reset_time(min(resets)))
    elif empty:
        yield Notice("picking.no_pick", seats=tuple(empty))


def _unknown_pins(picker: Picker, agents: Mapping[Agent, Pick | None]) -> Iterator[Notice]:
    for agent, pick in agents.items():
        pin = picker.pin(agent)
        if pin and pin.role and pick and pick.source == "auto":
            yield Notice("picking.empty_alias", agent=agent, role=pin.role)
        elif pin and not (pin.role or pin.candidate):
            yield Notice("picking.unknown_pin", agent=agent, pin=picker.config.agents[agent])


def floor_notice(picker: Picker, agent: Agent) -> Notice | None:
    """Say why a reviewer has no pick although weaker models are there, and how to go on."""
    floor = picker.floor(agent)
    if not floor or not picker.pool(agent).candidates:
        return None
    times = filter(None, (picker.available.back_at(c.model) for c in picker.awaited(agent)))
    time = reset_time(min(times, default=picker.available.conditions.now))
    return Notice("picking.none_at_floor", tier=Notice(f"choices.tier_{floor}"), time=time)


def _absent_critics(picker: Picker, agents: Mapping[Agent, Pick | None]) -> Iterator[Notice]:
    yield from filter(None, (floor_notice(picker, agent) for agent in CRITICS if not agents[agent]))


def _weak_critics(picker: Picker, agents: Mapping[Agent, Pick | None]) -> Iterator[Notice]:
    """Say why the reviewers are weaker than they could be, or than they should be."""
    coder, available = agents["coder"], picker.available
    top = available.rested(()).pool((), china=picker.china, domestic=picker.china).rank("top")
    best = top.pick.tier if top.pick else None
    for agent in CRITICS:
        critic, floor = agents[agent], picker.floor(agent)
        if not critic or not floor:
            continue
        fields = {"model": critic.model, "tier": Notice(f"choices.tier_{floor}")}
        chosen = Picker(available.rested(()), picker.constraint).floor(agent)
        if chosen and is_below(floor, chosen):
            yield Notice("picking.floor_refused", **fields)
        elif coder and is_below(critic.candidate.tier, coder.candidate.tier):
            yield Notice(
                "picking.critic_below_coder", agent=agent, model=critic.model, coder=coder.model
            )
        elif best and is_below(floor, best):
            yield Notice("picking.floor_chosen", **fields)
        elif critic.candidate.billing == "plan" and is_below(floor, "high"):
            yield Notice("picking.weak_critic", **fields)
