"""Fills the records from which a selection and the quota behind it are drawn."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import attrs

from opsx_catalog import ProviderUsage, collapsed_twins, provider_label
from opsx_host.picking._options import Pick
from opsx_host.picking._picker import Picker
from opsx_host.picking._selection import Selection
from opsx_render import Action, Choices, ListedAgent, Notice, Offer, Seat
from opsx_routing import AGENTS, FOLLOWS, ROLES, Role
from opsx_select import hit_counts

_ROLES_OF_NO_AGENT: tuple[Role, ...] = ("slow", "vision")


@attrs.frozen
class HostAgent:
    """An agent that omp has discovered, with the model patterns of its file."""

    name: str
    source: str
    models: tuple[str, ...] = ()
    #: `None` if it has every tool.
    tools: tuple[str, ...] | None = None


def overview(
    picker: Picker,
    selection: Selection,
    action: Action,
    first_seats: Sequence[Seat],
    agents: Sequence[ListedAgent] = (),
) -> Choices:
    """Describe a selection. After `first_seats` come the agents, then `@slow` and `@vision`."""
    shown = {seat.name for seat in first_seats}
    roles = [role for role in _ROLES_OF_NO_AGENT if picker.role_tier(role)]
    pooled = {
        c.model: c for role in ("smol", "default", "slow") for c in picker.pool(role).candidates
    }
    ranked = sorted(pooled.values(), key=lambda c: (c.provider, -c.level, c.id))
    offers = [
        Offer(provider, billing, tuple((c.tier, c.id) for c in group))
        for (provider, billing), group in groupby(ranked, lambda c: (c.provider, c.billing))
    ]
    metered_picked = any(pick.candidate.billing == "payg" for pick in selection.seats.values())
    metered_offered = any(offer.billing == "payg" for offer in offers)
    return Choices(
        action,
        [
            *first_seats,
            *(_seat(name, selection.agents[name]) for name in sorted(AGENTS, key=_order)),
            *(_seat(f"@{r}", selection.roles[r]) for r in roles if f"@{r}" not in shown),
        ],
        offers,
        agents,
        picker.constraint.selectors,
        picker.scope,
        picker.china,
        picker.config.payg_last_resort and metered_offered and not metered_picked,
        list(_notes(picker)),
    )


def model_seat(picker: Picker, name: str, model: str | None) -> Seat:
    """Describe a seat by its model alone."""
    candidate = picker.available.candidates.get(model or "")
    return Seat(name, model, candidate.billing, candidate.tier) if candidate else Seat(name, model)


def listed_agent(
    picker: Picker, agent: HostAgent, pins: Mapping[str, object], written: Sequence[str]
) -> ListedAgent:
    """Say where an agent's model comes from. `written` are the roles that opsx has set."""
    conditions = picker.available.conditions
    pinned = pins.get(agent.name) or agent.models
    listed = [pinned] if isinstance(pinned, str) else pinned if isinstance(pinned, Sequence) else []
    patterns = [part.strip() for entry in listed for part in str(entry).split(",") if part.strip()]
    # omp passes over a role that resolves to nothing.
    origins = [_origin(p, conditions.roles, conditions.role_ids, written) for p in patterns]
    usable = [origin for origin in origins if origin[1].key != "choices.origin_unresolved"]
    follows, origin = (usable or origins or [(True, Notice("choices.origin_inherits"))])[0]
    for ours in AGENTS:
        if ours == agent.name:
            pin = picker.pin(ours)
            follows, origin = True, Notice("choices.origin_opsx")
            if pin and pin.candidate:
                follows, origin = False, Notice("choices.origin_pinned", model=pin.candidate.model)
            elif pin and pin.role and (pin.role in written or conditions.roles.get(pin.role)):
                follows, origin = _role_origin(
                    pin.role, conditions.roles, conditions.role_ids, written
                )
    return ListedAgent(agent.name, agent.source, follows, origin)


def usage_rows(picker: Picker, language: str) -> list[tuple[str, ProviderUsage]]:
    """Label each provider's usage, leaving out the twins that give way."""
    same_keys = picker.available.conditions.same_keys
    with_key = [provider for twin in same_keys for provider in twin]
    hidden = collapsed_twins(with_key, same_keys, china=picker.china)
    return [
        (provider_label(usage.provider, language), usage)
        for usage in picker.available.quotas.summary()
        if usage.provider not in hidden
    ]


def _order(agent: str) -> tuple[bool, str]:
    return agent != "coder", agent


def _seat(name: str, pick: Pick | None) -> Seat:
    if pick is None:
        return Seat(name)
    return Seat(name, pick.model, pick.candidate.billing, pick.candidate.tier, pick.source)


def _origin(
    pattern: str, roles: Mapping[str, str | None], built_in: Sequence[str], written: Sequence[str]
) -> tuple[bool, Notice]:
    role = pattern.removeprefix("pi/").removeprefix("@").partition(":")[0]
    if not pattern.startswith(("@", "pi/", "*")) and role not in (*built_in, *roles):
        return False, Notice("choices.origin_pinned", model=pattern)
    if pattern in ("@default", "default", "*"):
        return True, Notice("choices.origin_inherits")
    return _role_origin(role, roles, built_in, written)


def _role_origin(
    role: str, roles: Mapping[str, str | None], built_in: Sequence[str], written: Sequence[str]
) -> tuple[bool, Notice]:
    if role in written:
        return True, Notice("choices.origin_follows", role=role)
    if model := roles.get(role):
        key = "configured" if role in built_in else "custom"
        return False, Notice(f"choices.origin_{key}", role=role, model=model)
    if role == "task":
        return True, Notice("choices.origin_task")
    if role in built_in and FOLLOWS.get(role) in written:
        return True, Notice("choices.origin_follows_via", role=role, via=FOLLOWS[role])
    key = "host" if role in (*built_in, *ROLES) else "unresolved"
    return False, Notice(f"choices.origin_{key}", role=role)


def _notes(picker: Picker) -> Iterator[Notice]:
    for provider, kept in picker.available.twins(picker.china).items():
        yield Notice("choices.twin", provider=provider, kept=kept)
    for selector in picker.constraint.selectors:
        role = (picker.scope or ("default",))[0]
        hits = hit_counts(selector, picker.pool(role).reaching("selector"))
        if len(hits) > 1:
            counts = " ".join(f"{provider}({count})" for provider, count in hits.items())
            yield Notice(
                "choices.ambiguous", selector=selector, hits=counts, provider=next(iter(hits))
            )
