"""Routing policy for opsx, as pure functions and state machines."""

from opsx_routing._outages import Outages
from opsx_routing._roles import FOLLOWS, ROLE_OF_AGENT, ROLES, Role, role_tier, scope_words
from opsx_routing._scales import EFFORTS, TIERS, Effort, Tier, clamp_effort, is_below, shift
from opsx_routing._work import AGENTS, CRITICS, Agent, Target, WorkKind, work_kind, work_table

__all__ = [
    "AGENTS",
    "CRITICS",
    "EFFORTS",
    "FOLLOWS",
    "ROLES",
    "ROLE_OF_AGENT",
    "TIERS",
    "Agent",
    "Effort",
    "Outages",
    "Role",
    "Target",
    "Tier",
    "WorkKind",
    "clamp_effort",
    "is_below",
    "role_tier",
    "scope_words",
    "shift",
    "work_kind",
    "work_table",
]
