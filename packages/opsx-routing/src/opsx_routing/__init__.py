"""Routing policy for opsx, as pure functions and state machines."""

from opsx_routing._continuity import may_switch
from opsx_routing._outages import Outage, Outages
from opsx_routing._roles import FOLLOWS, ROLE_OF_AGENT, ROLES, Role, role_tier, scope_words
from opsx_routing._scales import (
    EFFORTS,
    TIERS,
    Effort,
    Tier,
    clamp_effort,
    is_below,
    raise_effort,
    shift,
)
from opsx_routing._stall import StallWatch
from opsx_routing._work import (
    AGENTS,
    CRITICS,
    Agent,
    Target,
    WorkKind,
    cascade,
    work_kind,
    work_table,
)
from opsx_routing.difficulty import BANDS, CONFIDENCE_FLOOR, Band, Difficulty, band_offset, classify

__all__ = [
    "AGENTS",
    "BANDS",
    "CONFIDENCE_FLOOR",
    "CRITICS",
    "EFFORTS",
    "FOLLOWS",
    "ROLES",
    "ROLE_OF_AGENT",
    "TIERS",
    "Agent",
    "Band",
    "Difficulty",
    "Effort",
    "Outage",
    "Outages",
    "Role",
    "StallWatch",
    "Target",
    "Tier",
    "WorkKind",
    "band_offset",
    "cascade",
    "clamp_effort",
    "classify",
    "is_below",
    "may_switch",
    "raise_effort",
    "role_tier",
    "scope_words",
    "shift",
    "work_kind",
    "work_table",
]
