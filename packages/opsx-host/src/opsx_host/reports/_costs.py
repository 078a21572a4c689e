"""Cost reports, from the ledger's sums."""

import re
from collections import Counter
from datetime import date, timedelta
from operator import attrgetter

from opsx_host.errors import UsageError
from opsx_host.ledger import Dimension, Scope, Store, add, without_collection
from opsx_host.reports._unreported import unreported_by_model
from opsx_render import Notice
from opsx_render.costs import PERIODS, CostReport, CostRow

_AGO = re.compile(r"(\d{1,5}) ?([dw])")
_DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")


@without_collection()
def cost_report(store: Store, scope: Scope, by: Dimension = "change") -> CostReport:
    """Sum costs by one dimension: days and months in order, anything else dearest first."""
    groups = store.totals(scope, ("thread", "agent") if by == "thread" else (by,))
    rows = [CostRow(names[0], spend, *names[1:]) for names, spend in groups.items()]
    # Stable sorts on plain keys, the least important first, are far quicker than one on tuples.
    rows.sort(key=attrgetter("name"))
    if by not in PERIODS:
        rows.sort(key=attrgetter("spend.value"), reverse=True)
        rows.sort(key=attrgetter("spend.billed"), reverse=True)
    total = add(groups.values())
    unpriced, unreported = _without_price(store, scope) if total.unpriced_calls else ((), 0)
    caveats = []
    if store.in_outage:
        caveats.append(Notice("costs.outage"))
    if store.waiting:
        caveats.append(Notice("ledger.waiting", events=store.waiting))
    return CostReport(
        by=by,
        rows=tuple(rows),
        total=total,
        unpriced=unpriced,
        unreported_calls=unreported,
        records_begin=store.first_day(scope.project),
        caveats=tuple(caveats),
    )


def _without_price(store: Store, scope: Scope) -> tuple[tuple[str, ...], int]:
    """Name the models that have no price, and count the calls that lack only their usage."""
    models = store.totals(scope, ["model"])
    calls = Counter({name: spend.unpriced_calls for (name,), spend in models.items()})
    unpriced = calls - unreported_by_model(store, scope)
    return tuple(sorted(unpriced)), calls.total() - unpriced.total()


def parse_period(
    since: str | None, until: str | None, today: date
) -> tuple[date | None, date | None]:
    """Read a first and a last day, which are spelt alike. Either may be left out."""
    first = None if since is None else parse_since(since, today)
    last = None if until is None else parse_since(until, today)
    if first and last and last < first:
        raise UsageError("costs.backwards", since=first, until=last)
    return first, last


def parse_since(text: str, today: date) -> date:
    """Read a first day: `2026-12-01`, `today`, `yesterday`, or `7d` or `2w` with today counted."""
    word = text.strip().lower()
    word = {"today": "1d", "yesterday": "2d"}.get(word, word)
    try:
        if (ago := _AGO.fullmatch(word)) and int(ago[1]):
            return today - timedelta(int(ago[1]) * (7 if ago[2] == "w" else 1) - 1)
        if parts := _DATE.fullmatch(word):
            return date(*map(int, parts.groups()))
        return date.fromisoformat(word)
    except (ValueError, OverflowError):
        raise UsageError("costs.bad_since", text=text) from None
