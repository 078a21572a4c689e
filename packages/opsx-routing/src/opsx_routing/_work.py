"""Which class of model, at which effort, does each kind of work. No model is named here."""

from collections.abc import Mapping
from typing import Literal, Protocol, get_args

import attrs

from opsx_routing._scales import Effort, Tier

Agent = Literal["coder", "planner", "code-reviewer", "proposal-reviewer"]
WorkKind = Literal["mechanical", "investigation", "implementation", "planning", "critique"]
Profile = Literal["cascade", "strong-first"]

AGENTS: tuple[Agent, ...] = get_args(Agent)
CRITICS: tuple[Agent, ...] = ("code-reviewer", "proposal-reviewer")


@attrs.frozen
class Target:
    """What to ask the selector for."""

    tier: Tier
    effort: Effort


class Override(Protocol):
    """A user's changes to one row of the table."""

    @property
    def tier(self) -> Tier | None: ...
    @property
    def effort(self) -> Effort | None: ...


_CASCADE: Mapping[WorkKind, Target] = {
    "mechanical": Target("low", "low"),
    "investigation": Target("mid", "medium"),
    "implementation": Target("mid", "high"),
    "planning": Target("high", "high"),
    "critique": Target("top", "max"),
}
_PROFILES: Mapping[Profile, Mapping[WorkKind, Target]] = {
    "cascade": _CASCADE,
    "strong-first": {**_CASCADE, "implementation": Target("high", "high")},
}

# The first kind is the one that an agent does unless its card names another of them.
_KINDS: Mapping[Agent, tuple[WorkKind, ...]] = {
    "coder": ("implementation", "mechanical", "investigation"),
    "planner": ("planning",),
    "code-reviewer": ("critique",),
    "proposal-reviewer": ("critique",),
}


def work_table(
    profile: Profile = "cascade", overrides: Mapping[WorkKind, Override] | None = None
) -> dict[WorkKind, Target]:
    """Return a profile's table with the user's overrides applied."""
    table = dict(_PROFILES[profile])
    for kind, override in (overrides or {}).items():
        row = table[kind]
        table[kind] = Target(override.tier or row.tier, override.effort or row.effort)
    return table


def work_kind(agent: Agent, asked: str | None = None) -> WorkKind:
    """Return the kind of work of a dispatch. A card cannot give an agent another's kind."""
    return next((kind for kind in _KINDS[agent] if kind == asked), _KINDS[agent][0])


def cascade(profile: Profile, kind: WorkKind, rejections: int) -> int:
    """Return how many tiers work rises after so many reviews in a row that did not approve."""
    return rejections if (profile, kind) == ("cascade", "implementation") else 0
