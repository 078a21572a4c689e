"""Reads the value of `agents.*`: a role alias or a model, with an optional effort."""

from functools import partial

import attrs

from opsx_catalog import provider_id
from opsx_host.picking._available import AvailableModels
from opsx_routing import EFFORTS, Effort
from opsx_select import BILLING_CLASSES, Candidate


@attrs.frozen
class Pin:
    """A role or a model. With neither, the value names nothing that omp has."""

    role: str | None = None
    candidate: Candidate | None = None
    effort: Effort | None = None


def read_pin(value: str, available: AvailableModels) -> Pin:
    """Resolve a value. Some ids end in `:max` or the like, so the whole of it is tried first."""
    pin = _resolve(value, available)
    name, _, suffix = value.rpartition(":")
    effort = next((effort for effort in EFFORTS if effort == suffix.lower()), None)
    if pin == Pin() and effort:
        return attrs.evolve(_resolve(name, available), effort=effort)
    return pin


def _resolve(name: str, available: AvailableModels) -> Pin:
    role = name.removeprefix("@")
    for known in (*available.conditions.role_ids, *available.conditions.roles):
        if known.lower() == role.lower():
            return Pin(role=known)
    candidates = available.candidates.values()
    prefix, _, rest = name.partition("/")
    provider = provider_id(prefix, {candidate.provider for candidate in candidates})
    matches = [c for c in candidates if c.provider == provider and c.id.lower() == rest.lower()]
    matches = matches or [c for c in candidates if c.id.lower() == name.lower()]
    return Pin(candidate=min(matches, key=partial(_preference, available), default=None))


def _preference(
    available: AvailableModels, candidate: Candidate
) -> tuple[bool, bool, int, bool, float, str]:
    """Order the providers that serve one id. A pin holds even if none of them is fit."""
    config, provider = available.config, candidate.provider
    failing = not available.unreachable.isdisjoint((provider, candidate.model))
    return (
        provider in config.excluded_providers,
        failing or candidate.remaining == 0,
        BILLING_CLASSES.index(candidate.billing),
        provider in available.twins(config.china),
        candidate.cost,
        candidate.model,
    )
