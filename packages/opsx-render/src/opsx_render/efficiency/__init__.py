"""What a change costs, how often it passes at once, and what checks and cache saved."""

from opsx_render.efficiency._json import efficiency_json
from opsx_render.efficiency._records import (
    Amounts,
    CacheSavings,
    ChangeQuota,
    Efficiency,
    FirstPasses,
    SparedReviews,
    VerifiedCost,
)
from opsx_render.efficiency._text import efficiency_lines, efficiency_rows

__all__ = [
    "Amounts",
    "CacheSavings",
    "ChangeQuota",
    "Efficiency",
    "FirstPasses",
    "SparedReviews",
    "VerifiedCost",
    "efficiency_json",
    "efficiency_lines",
    "efficiency_rows",
]
