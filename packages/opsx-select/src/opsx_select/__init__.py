"""Rank models by plan coverage, tier, quota and price, and say why each loser lost."""

from opsx_select._candidate import BILLING_CLASSES, TIERS, Billing, Candidate, Tier
from opsx_select._command import Constraint, parse_command
from opsx_select._errors import InvalidInput, SelectorSyntaxError
from opsx_select._filters import FILTERS, FilterName
from opsx_select._order import KEYS, KeyName
from opsx_select._patterns import Globs, ProviderModels, Selector, hit_counts, matches
from opsx_select._policy import Policy, Preference, SpeedMode
from opsx_select._selection import Loss, Pool, Result, screen, select

__all__ = [
    "BILLING_CLASSES",
    "FILTERS",
    "KEYS",
    "TIERS",
    "Billing",
    "Candidate",
    "Constraint",
    "FilterName",
    "Globs",
    "InvalidInput",
    "KeyName",
    "Loss",
    "Policy",
    "Pool",
    "Preference",
    "ProviderModels",
    "Result",
    "Selector",
    "SelectorSyntaxError",
    "SpeedMode",
    "Tier",
    "hit_counts",
    "matches",
    "parse_command",
    "screen",
    "select",
]
