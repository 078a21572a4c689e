"""omp's model roles: those that opsx writes, and which of them every other role follows."""

from collections.abc import Iterable, Mapping
from typing import Literal, get_args

from opsx_routing._scales import Tier
from opsx_routing._work import Agent, Target, WorkKind

Role = Literal["smol", "default", "slow", "vision"]

ROLES: tuple[Role, ...] = get_args(Role)

ROLE_OF_AGENT: Mapping[Agent, Role] = {
    "coder": "smol",
    "planner": "default",
    "code-reviewer": "default",
    "proposal-reviewer": "default",
}

#: Where omp sends a role that nobody has set.
FOLLOWS: Mapping[str, Role] = {
    "tiny": "smol",
    "commit": "smol",
    "advisor": "slow",
    "designer": "default",
}

_TIERS: Mapping[str, Tier] = {"slow": "top", "advisor": "top", "vision": "high"}
_PLANNING_ROLES = ("default", "plan", "designer")


def role_tier(
    role: str, table: Mapping[WorkKind, Target], redirects: Mapping[str, Tier | Literal["skip"]]
) -> Tier | None:
    """Return the tier that a role aims for, or `None` if the user skips it.

    Vision can only be skipped: it is chosen among image models, whatever their tier.
    """
    redirect = redirects.get(role)
    if redirect == "skip":
        return None
    if redirect and role != "vision":
        return redirect
    if role in _PLANNING_ROLES:
        return table["planning"].tier
    return _TIERS.get(role, "mid")


def scope_words(host_roles: Iterable[str]) -> dict[str, str]:
    """Map each word that may scope a selector to the role that it means."""
    words = {role: role for role in host_roles}
    words.update(ROLE_OF_AGENT.items())
    # The planner keeps its own name, so that a scope which names it can leave the reviewers alone.
    return words | {"reviewer": "default", "planner": "planner"}
