"""Words the figures, once for both the terminal and the page."""

from collections.abc import Iterator
from typing import NamedTuple

from opsx_render._layout import flow
from opsx_render._voice import Voice
from opsx_render.costs import money, percent
from opsx_render.efficiency._records import Amounts, Efficiency
from opsx_render.quota import share_parts


class Row(NamedTuple):
    """One figure. `remarks` say what it covers, and an estimate has its `method`."""

    name: str
    title: str
    values: list[str]
    remarks: list[str]
    method: str


def efficiency_lines(voice: Voice, figures: Efficiency) -> list[str]:
    """Give a line for each figure that is known, and then how the estimates were made."""
    rows, lines = efficiency_rows(voice, figures), []
    for row in rows:
        lines += flow(f"{row.title}:", [*row.values, *row.remarks], " · ", width=80)
    if methods := [row.method for row in rows if row.method]:
        lines += flow(voice.say("efficiency.estimates"), methods, width=80)
    return lines


def efficiency_rows(voice: Voice, figures: Efficiency) -> list[Row]:
    """Word each figure that is known."""
    return list(_rows(voice, figures))


def _rows(voice: Voice, figures: Efficiency) -> Iterator[Row]:
    def say(key: str, /, **fields: object) -> str:
        return voice.say(f"efficiency.{key}", **fields)

    def row(name: str, values: list[str], remarks: list[str], *, estimate: bool = False) -> Row:
        return Row(name, say(name), values, remarks, say(f"{name}_method") if estimate else "")

    latest = [say("latest", count=figures.changes)] if figures.older_changes else []
    if verified := figures.verified:
        remarks = [say("verified_changes", count=verified.changes), *latest]
        if verified.unverified_changes:
            total = _amounts(voice, verified.unverified_total)
            remarks.append(say("unverified", count=verified.unverified_changes, total=total))
        yield row("verified", [_amounts(voice, verified.mean)], remarks)
    if first := figures.first_passes:
        counts = say("passed", passed=first.passed, judged=first.judged)
        yield row("first_pass", [percent(first.rate)], [counts, *latest])
    if spared := figures.spared:
        values = [str(spared.reviews)]
        if spared.estimate:
            values.append(say("about", figure=_amounts(voice, spared.estimate)))
        yield row("spared", values, [], estimate=bool(spared.estimate))
    if (cache := figures.cache) and cache.estimate:
        remarks = [say("without_rates", count=len(cache.unpriced))] if cache.unpriced else []
        saved = say("about", figure=_amounts(voice, cache.estimate))
        yield row("cache", [saved], remarks, estimate=True)
    if figures.quota:
        by_provider = share_parts([mean for mean, _ in figures.mean_shares()])
        first_window, *others = (
            f"{provider} {part}" for provider, parts in by_provider for part in parts
        )
        values = [say("about", figure=first_window), *others]
        yield row("quota", values, [say("quota_changes", count=len(figures.quota))], estimate=True)


def _amounts(voice: Voice, amounts: Amounts | None) -> str:
    """Write billed money and use on plans, each unless it is nothing and the other is not."""
    if not amounts:
        return voice.say("costs.unpriced")
    mark = "+" if amounts.incomplete else ""
    billed, plan = money(amounts.billed) + mark, money(amounts.plan) + mark
    if not amounts.plan:
        return voice.say("efficiency.billed", billed=billed)
    if not amounts.billed:
        return voice.say("efficiency.plan", plan=plan)
    return voice.say("efficiency.billed_and_plan", billed=billed, plan=plan)
