"""A whole selection: the four roles, the four agents, and what the user should know about it."""

import math
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import attrs

from opsx_host.picking._options import Pick
from opsx_host.picking._picker import Picker
from opsx_render import Notice
from opsx_routing import AGENTS, CRITICS, ROLE_OF_AGENT, ROLES, Agent, Role, is_below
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


def select_all(picker: Picker) -> Selection:
    """Pick for every role and agent."""
    roles = {role: picker.role(role) for role in ROLES}
    agents = {agent: picker.agent(agent) for agent in AGENTS}
    if not picker.market.candidates:
        return Selection(roles, agents, (Notice("picking.no_models"),))
    warnings = (
        *_empty_seats(picker, roles, agents),
        *_unknown_pins(picker, agents),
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
    listed = {c.provider for c in picker.market.candidates.values()}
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
    if all(candidate.billing != "plan" for candidate in picker.market.candidates.values()):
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
    empty = {f"@{role}": role for role in ROLES if not roles[role] and picker.role_tier(role)}
    empty |= {agent: ROLE_OF_AGENT[agent] for agent in AGENTS if not agents[agent]}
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


def _weak_critics(picker: Picker, agents: Mapping[Agent, Pick | None]) -> Iterator[Notice]:
    coder, config = agents["coder"], picker.config
    row = config.work_routing.kinds.get("critique")
    for agent in CRITICS:
        if not (critic := agents[agent]):
            continue
        tier = critic.candidate.tier
        chosen = critic.source != "auto" or agent in config.agent_tiers or bool(row and row.tier)
        if coder and is_below(tier, coder.candidate.tier):
            yield Notice(
                "picking.critic_below_coder", agent=agent, model=critic.model, coder=coder.model
            )
        elif not chosen and critic.candidate.billing == "plan" and is_below(tier, "high"):
            label = Notice(f"choices.tier_{tier}")
            yield Notice("picking.weak_critic", model=critic.model, tier=label)
