"""Layers of opsx.yml to a frozen config and located diagnostics."""

from ._config import (
    Budget,
    Config,
    ContinuityGuard,
    DifficultyRouting,
    SpeedAware,
    StallEscalation,
    TierRule,
    WorkOverride,
    WorkRouting,
)
from ._diagnostic import Diagnostic
from ._export import as_data, json_schema
from ._load import Loaded, load
from ._vocabulary import Agent, Effort, Tier, WorkKind

__all__ = [
    "Agent",
    "Budget",
    "Config",
    "ContinuityGuard",
    "Diagnostic",
    "DifficultyRouting",
    "Effort",
    "Loaded",
    "SpeedAware",
    "StallEscalation",
    "Tier",
    "TierRule",
    "WorkKind",
    "WorkOverride",
    "WorkRouting",
    "as_data",
    "json_schema",
    "load",
]
