"""What the report shows. Money is in billionths of a dollar."""

from collections.abc import Mapping
from datetime import date, datetime

import attrs

from opsx_render._voice import Notice
from opsx_render.costs import CostRow, Spend
from opsx_render.efficiency import Efficiency
from opsx_render.status import AttentionRow, BudgetRow

#: How many budgets are worth gathering for one page.
MOST_BUDGETS = 30


@attrs.frozen
class Reviews:
    """The rounds of one review loop. A `void` round gave no usable verdict."""

    loop: str
    rounds: int
    #: How many approvals took each number of rounds.
    approved_in: Mapping[int, int]
    #: How many work items were last rejected.
    unapproved: int = 0
    void: int = 0


@attrs.frozen(kw_only=True)
class Page:
    """A report. No `project` means all of them, and a change without a name is all other work."""

    made: datetime
    total: Spend
    project: str | None = None
    change: str | None = None
    since: date | None = None
    days: Mapping[date, Spend] = attrs.field(factory=dict)
    changes: tuple[CostRow, ...] = ()
    models: tuple[CostRow, ...] = ()
    agents: tuple[CostRow, ...] = ()
    budgets: tuple[BudgetRow, ...] = ()
    unlisted_budgets: int = 0
    attention: tuple[AttentionRow, ...] = ()
    reviews: tuple[Reviews, ...] = ()
    efficiency: Efficiency = attrs.field(factory=Efficiency)
    warnings: tuple[Notice, ...] = ()
