"""The closed sets of words that opsx.yml uses."""

from collections.abc import Mapping
from typing import Literal, get_args

Tier = Literal["tiny", "low", "mid", "high", "top"]
Effort = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
Agent = Literal["coder", "planner", "code-reviewer", "proposal-reviewer"]
WorkKind = Literal["mechanical", "investigation", "implementation", "planning", "critique"]
Language = Literal["en", "zh"]
Profile = Literal["cascade", "strong-first"]
QualityPreference = Literal["balanced", "cost", "quality"]
WhenPlansRunOut = Literal["pay", "wait"]
SpeedMode = Literal["tie-break", "aggressive"]

AGENTS: tuple[Agent, ...] = get_args(Agent)
WORK_KINDS: tuple[WorkKind, ...] = get_args(WorkKind)

#: Every accepted spelling of an agent's name, and the agent that it means.
AGENT_NAMES: Mapping[str, Agent] = {
    **{agent: agent for agent in AGENTS},
    "reviewer": "code-reviewer",
}
