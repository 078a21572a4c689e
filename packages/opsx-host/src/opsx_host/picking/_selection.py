"""A whole selection: the four roles, the four agents, and what the user should know about it."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import attrs

from opsx_host.picking._picker import Pick, Picker
from opsx_render import Notice
from opsx_routing import AGENTS, CRITICS, ROLE_OF_AGENT, ROLES, Agent, Role, is_below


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
        *_unknown_pins(picker),
        *_weak_critics(picker, agents),
        *(
            Notice("picking.sentinel_drift", model=m)
            for m, ok in sentinels(picker).items()
            if not ok
        ),
    )
    return Selection(roles, agents, tuple(dict.fromkeys(warnings)))


def sentinels(picker: Picker) -> dict[str, bool]:
    """Say of each declared sentinel whether its provider still lists it.

    One whose provider is absent or excluded has not drifted, and is left out.
    """
    candidates, config = picker.market.candidates.values(), picker.config
    present = {candidate.provider for candidate in candidates} - set(config.excluded_providers)
    declared = {name: id for name, id in config.provider_auto.items() if name in present}
    if not declared:
        return {}
    live = {c.provider for c in picker.pool("default").reaching("unreachable") if c.sentinel}
    return {f"{provider}/{id}": provider in live for provider, id in declared.items()}


def _empty_seats(
    picker: Picker, roles: Mapping[Role, Pick | None], agents: Mapping[Agent, Pick | None]
) -> Iterator[Notice]:
    empty = {f"@{role}": role for role in ROLES if not roles[role] and picker.role_tier(role)}
    empty |= {agent: ROLE_OF_AGENT[agent] for agent in AGENTS if not agents[agent]}
    if list(empty) == ["@vision"]:
        yield Notice("picking.no_vision")
    elif resets := [at for role in empty.values() if (at := picker.pool(role).earliest_reset)]:
        time = datetime.fromtimestamp(min(resets), UTC).replace(second=0, microsecond=0)
        yield Notice("picking.no_pick_until", seats=tuple(empty), time=time)
    elif empty:
        yield Notice("picking.no_pick", seats=tuple(empty))


def _unknown_pins(picker: Picker) -> Iterator[Notice]:
    for agent in AGENTS:
        pin = picker.pin(agent)
        if pin and not (pin.role or pin.candidate):
            yield Notice("picking.unknown_pin", agent=agent, pin=picker.config.agents[agent])


def _weak_critics(picker: Picker, agents: Mapping[Agent, Pick | None]) -> Iterator[Notice]:
    coder = agents["coder"]
    for agent in CRITICS:
        if not (critic := agents[agent]):
            continue
        tier = critic.candidate.tier
        chosen = critic.source != "auto" or agent in picker.config.agent_tiers
        if coder and is_below(tier, coder.candidate.tier):
            yield Notice(
                "picking.critic_below_coder", agent=agent, model=critic.model, coder=coder.model
            )
        elif not chosen and critic.candidate.billing == "plan" and is_below(tier, "high"):
            label = Notice(f"choices.tier_{tier}")
            yield Notice("picking.weak_critic", model=critic.model, tier=label)
