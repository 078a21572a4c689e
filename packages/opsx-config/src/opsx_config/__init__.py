"""Layers of opsx.yml to a frozen config and located diagnostics."""

from ._config import (
    Budget,
    Check,
    Config,
    ContinuityGuard,
    DifficultyRouting,
    Run,
    SpeedAware,
    StallEscalation,
    TierRule,
    WorkOverride,
    WorkRouting,
)
from ._diagnostic import Diagnostic, Phrase
from ._export import as_data, json_schema
from ._load import Loaded, load
from ._numbers import AmountError, parse_tokens, parse_usd
from ._vocabulary import Agent, Effort, Tier, WorkKind

__all__ = [
    "Agent",
    "AmountError",
    "Budget",
    "Check",
    "Config",
    "ContinuityGuard",
    "Diagnostic",
    "DifficultyRouting",
    "Effort",
    "Loaded",
    "Phrase",
    "Run",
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
    "parse_tokens",
    "parse_usd",
]
