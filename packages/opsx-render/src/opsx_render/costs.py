"""What was spent, as a table, as JSON and as CSV. Money is in billionths of a dollar."""

import csv
import io
import re
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from operator import attrgetter
from typing import NamedTuple, Protocol

import attrs

from opsx_render._layout import columns, head_of, table
from opsx_render._voice import Notice, Voice, plain

__all__ = [
    "PERIODS",
    "CostReport",
    "CostRow",
    "cost_csv",
    "cost_json",
    "cost_table",
    "cost_text",
    "cost_warnings",
    "count",
    "money",
]

#: Billionths in a dollar.
NANO = 10**9
#: The dimensions whose rows are in order of time.
PERIODS = ("day", "month")

_WIDTH = 78
_SHOWN = 40
_FIGURES = ("calls", "input", "output", "hit", "billed", "plan")
_COUNTS = ("calls", "input", "output", "cache_read", "cache_write", "unpriced_calls")
_DOLLARS = ("usd", "billed_usd", "plan_usd", "lost_usd")
_counts = attrgetter(*_COUNTS)
# Where a formula could begin. Some locales start a new cell after a semicolon, and some take the
# full-width signs for the ordinary ones.
_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s"]*[-=+@＝＋－＠])')


class Spend(Protocol):
    """Sums of calls. `value` is at list price, and `billed` leaves out plans."""

    @property
    def calls(self) -> int: ...
    @property
    def input(self) -> int: ...
    @property
    def output(self) -> int: ...
    @property
    def cache_read(self) -> int: ...
    @property
    def cache_write(self) -> int: ...
    @property
    def value(self) -> int: ...
    @property
    def billed(self) -> int: ...
    @property
    def lost(self) -> int: ...
    @property
    def unpriced_calls(self) -> int: ...


class CostRow(NamedTuple):
    """What one change, model, day or the like cost. A thread's row names its agent."""

    name: str
    spend: Spend
    agent: str = ""


@attrs.frozen(kw_only=True)
class CostReport:
    """Costs by one dimension. `unpriced` names models, and `caveats` say what is not counted."""

    by: str
    rows: tuple[CostRow, ...]
    total: Spend
    unpriced: tuple[str, ...] = ()
    #: How many of the calls without a price ended before any usage was reported.
    unreported_calls: int = 0
    #: The first day with a cost in the project or projects, whatever days the rows cover.
    records_begin: date | None = None
    caveats: tuple[Notice, ...] = ()


def money(nano: int) -> str:
    """Write dollars and cents, or two significant digits below ten cents: `$1.20`, `$0.0035`."""
    amount = Decimal(abs(nano)).scaleb(-9)
    places = max(2, 1 - amount.adjusted()) if nano else 2
    whole, _, part = f"{amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP):,f}".partition(".")
    sign = "-" if nano < 0 else ""
    return f"{sign}${whole}.{part.rstrip('0'):0<2}"


def count(tokens: int) -> str:
    """Shorten a number to at most four characters and a unit: `950`, `12.3k`, `120k`, `1.2M`."""
    size = float(tokens)
    for unit in ("", "k", "M", "B"):
        if abs(size) < 999.5:
            places = 1 if abs(size) < 99.95 else 0
            return f"{size:.{places}f}".removesuffix(".0") + unit
        size /= 1000
    return f"{size:.1f}".removesuffix(".0") + "T"


def percent(share: float | None) -> str:
    """Write a share, and never round it to all or nothing."""
    if share is None:
        return "–"
    if 0 < share < 0.01:
        return "<1%"
    return "99%" if 0.99 < share < 1 else f"{share:.0%}"


def hit_rate(spend: Spend) -> float | None:
    """The share of prompt tokens that were read from the cache, if there were any."""
    prompt = spend.input + spend.cache_read + spend.cache_write
    return spend.cache_read / prompt if prompt else None


def cost_warnings(report: CostReport) -> list[Notice]:
    """List what the figures leave out."""
    warnings = list(report.caveats)
    if calls := report.total.unpriced_calls - report.unreported_calls:
        warnings.append(Notice("costs.unpriced_calls", calls=calls, models=report.unpriced))
    if report.unreported_calls:
        warnings.append(Notice("costs.unreported_calls", calls=report.unreported_calls))
    return warnings


def cost_text(voice: Voice, report: CostReport) -> str:
    """Draw the table, with the warnings under it."""
    warnings = (f"{voice.symbol('warning')} {voice.tell(it)}" for it in cost_warnings(report))
    return "\n".join([cost_table(voice, report), *warnings])


def cost_table(voice: Voice, report: CostReport) -> str:
    """Draw a table that fits 80 columns: the latest days, or else the first rows, and the total."""
    lines = _table_lines(voice, report) if report.rows else [voice.say("costs.nothing")]
    if report.records_begin:
        lines.append(voice.say("costs.records_begin", day=report.records_begin))
    return "\n".join(lines)


def _table_lines(voice: Voice, report: CostReport) -> list[str]:
    shown = report.rows[-_SHOWN:] if report.by in PERIODS else report.rows[:_SHOWN]
    figures = [
        [voice.say(f"costs.{name}") for name in _FIGURES],
        *(_figures(voice, report, row.spend) for row in shown),
        _figures(voice, report, report.total),
    ]
    figure_lines = table(figures, left=0)
    room = _WIDTH - 2 - columns(figure_lines[0])
    names = [
        voice.say(f"costs.by_{report.by}"),
        *(_label(row, room) for row in shown),
        voice.say("costs.total"),
    ]
    lines = table(list(zip(names, figure_lines, strict=True)), left=1)
    if more := len(report.rows) - len(shown):
        lines.insert(1 if report.by in PERIODS else -1, voice.say("costs.more", rows=more))
    lines.insert(-1, "─" * columns(lines[0]))
    if report.total.value > report.total.billed:
        lines.append(voice.say("costs.plan_note"))
    if report.total.lost:
        lines.append(voice.say("costs.lost", money=money(report.total.lost)))
    return lines


def cost_json(report: CostReport) -> dict[str, object]:
    """Give the report as data. A row's name is under both `name` and its dimension."""
    rows = []
    for name, spend, agent in report.rows:
        head: dict[str, object] = {"name": name, report.by: name}
        if report.by == "thread":
            head["agent"] = agent
        rows.append(_spend_json(spend, head))
    return {
        "by": report.by,
        "total": _spend_json(report.total, {}),
        "rows": rows,
        "unpriced_models": list(report.unpriced),
        "unreported_calls": report.unreported_calls,
        "records_begin": report.records_begin.isoformat() if report.records_begin else None,
    }


def cost_csv(report: CostReport) -> str:
    """Give every row, with exact amounts and no total. No cell can become a formula."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    agent = ["agent"] if report.by == "thread" else []
    writer.writerow([report.by, *agent, *_COUNTS, "cache_hit_rate", *_DOLLARS])
    for row in report.rows:
        spend, rate = row.spend, hit_rate(row.spend)
        names = (_csv_cell(row.name), _csv_cell(row.agent)) if agent else (_csv_cell(row.name),)
        amounts = (
            [_why_no_amount(report, spend)] * 4
            if _unpriced(spend)
            else map(_exact, _amounts(spend))
        )
        writer.writerow([*names, *_counts(spend), "" if rate is None else f"{rate:.4f}", *amounts])
    return out.getvalue()


def _unpriced(spend: Spend) -> bool:
    return 0 < spend.calls == spend.unpriced_calls


def _why_no_amount(report: CostReport, spend: Spend) -> str:
    """Say why a row has no amount. An unreported call has no tokens either."""
    tokens = spend.input + spend.output + spend.cache_read + spend.cache_write
    if report.unreported_calls and not (tokens and report.unpriced):
        return "unreported"
    return "unpriced"


def _figures(voice: Voice, report: CostReport, spend: Spend) -> list[str]:
    rate = hit_rate(spend)
    at_least = "+" if spend.unpriced_calls else ""
    billed, plan = (money(amount) + at_least if amount else "-" for amount in _amounts(spend)[1:3])
    if not spend.value:
        billed = (
            voice.say(f"costs.{_why_no_amount(report, spend)}")
            if spend.unpriced_calls
            else money(0)
        )
    return [
        count(spend.calls) if spend.calls > 99_999 else str(spend.calls),
        count(spend.input + spend.cache_read + spend.cache_write),
        count(spend.output),
        "-" if rate is None else f"{rate:.0%}",
        billed,
        plan,
    ]


def _label(row: CostRow, room: int) -> str:
    agent = f"{_shorten(plain(row.agent), room - 9)} " if row.agent else ""
    return agent + _shorten(plain(row.name) or "-", room - columns(agent))


def _shorten(text: str, room: int) -> str:
    """Cut the middle: names of one kind tend to differ at their ends."""
    if columns(text) <= room:
        return text
    head, tail = head_of(text, room // 3), text[-room:]
    while tail and columns(f"{head}…{tail}") > room:
        tail = tail[1:]
    return f"{head}…{tail}"


def _amounts(spend: Spend) -> tuple[int, ...]:
    return spend.value, spend.billed, spend.value - spend.billed, spend.lost


def _spend_json(spend: Spend, head: dict[str, object]) -> dict[str, object]:
    rate, priced = hit_rate(spend), not _unpriced(spend)
    value, billed = spend.value, spend.billed
    # Spelt out, because a report by thread comes here tens of thousands of times.
    return {
        **head,
        "calls": spend.calls,
        "input": spend.input,
        "output": spend.output,
        "cache_read": spend.cache_read,
        "cache_write": spend.cache_write,
        "unpriced_calls": spend.unpriced_calls,
        "cache_hit_rate": rate and round(rate * 10_000) / 10_000,
        "usd": value / NANO if priced else None,
        "billed_usd": billed / NANO if priced else None,
        "plan_usd": (value - billed) / NANO if priced else None,
        "lost_usd": spend.lost / NANO if priced else None,
    }


def _exact(nano: int) -> str:
    if not nano:
        return "0"
    digits = str(nano).zfill(10)
    return f"{digits[:-9]}.{digits[-9:]}".rstrip("0").rstrip(".")


def _csv_cell(text: str) -> str:
    harmless = text[:1].isalnum() and ";" not in text
    return plain(text) if harmless else _FORMULA.sub("'", plain(text))
