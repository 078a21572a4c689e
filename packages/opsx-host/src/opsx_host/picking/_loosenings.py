"""Finds where a project's `opsx.yml` lets more be spent than the user's own settings do."""

from collections.abc import Iterator
from decimal import Decimal

from opsx_catalog import billing_class
from opsx_host.picking._available import AvailableModels
from opsx_host.picking._picker import Picker
from opsx_host.picking._pins import read_pin
from opsx_render import Notice
from opsx_render.costs import money
from opsx_routing.budget import nano

_CAPS = ("usd", "tokens", "session_usd")


def project_loosenings(picker: Picker) -> list[Notice]:
    """List the project's higher caps, its pins of billed models, and the plans that it declares."""
    available = picker.available
    if not available.settings.project_files:
        return []
    return [*_caps(available), *_pins(available), *_plans(available)]


def _caps(available: AvailableModels) -> Iterator[Notice]:
    for name in _CAPS:
        own = getattr(available.settings.global_config.budget, name)
        effective = getattr(available.config.budget, name)
        if own is None:
            continue
        if effective is None:
            yield Notice("doctor.cap_removed", cap=name, own=_amount(own))
        elif effective > own:
            yield Notice("doctor.cap_raised", cap=name, own=_amount(own), now=_amount(effective))


def _amount(cap: Decimal | int) -> str:
    return money(nano(cap)) if isinstance(cap, Decimal) else f"{cap:,}"


def _pins(available: AvailableModels) -> Iterator[Notice]:
    for agent, value in available.config.agents.items():
        if value in ("auto", available.settings.global_config.agents[agent]):
            continue
        candidate = read_pin(value, available).candidate
        if candidate and candidate.billing != "plan":
            yield Notice("doctor.billed_pin", agent=agent, model=candidate.model)


def _plans(available: AvailableModels) -> Iterator[Notice]:
    settings, conditions = available.settings, available.conditions
    own_rules = settings.rules(conditions.oauth, conditions.reports, settings.global_config)
    plans = {c.provider for c in available.candidates.values() if c.billing == "plan"}
    for provider in sorted(plans):
        if billing_class(provider, own_rules) != "plan":
            yield Notice("doctor.declared_plan", provider=provider)
