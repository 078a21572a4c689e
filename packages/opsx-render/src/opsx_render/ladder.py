"""The arithmetic behind the coder's ladder, and what the ledger has done to its estimates."""

from collections.abc import Sequence

import attrs

from opsx_render._layout import table
from opsx_render._voice import Voice, plain

__all__ = ["EstimateRow", "LadderView", "estimates_text", "ladder_text"]


@attrs.frozen(kw_only=True)
class EstimateRow:
    """A model's public estimate, its first passes in the ledger, and the figures now in use."""

    model: str
    source: str
    prior_success: float
    prior_usd: float
    tries: int
    passed: int
    success: float
    usd: float


@attrs.frozen(kw_only=True)
class LadderView:
    """The rungs, what is expected of them and of the strongest alone, and the models left out."""

    rungs: Sequence[EstimateRow]
    success: float
    usd: float
    alone_success: float
    alone_usd: float
    caught: float
    review_usd: float
    others: Sequence[EstimateRow]


def ladder_text(voice: Voice, ladder: LadderView, most_others: int = 6) -> str:
    """Show the ladder and its expected cost, then the estimates."""
    lines = [
        voice.say("ladder.heading", models=" → ".join(row.model for row in ladder.rungs)),
        voice.say("ladder.expected", success=f"{ladder.success:.1%}", usd=f"${ladder.usd:.2f}"),
        voice.say(
            "ladder.alone", success=f"{ladder.alone_success:.1%}", usd=f"${ladder.alone_usd:.2f}"
        ),
        voice.say("ladder.assumed", caught=f"{ladder.caught:.0%}", usd=f"${ladder.review_usd:.2f}"),
    ]
    return "\n".join([*lines, *_table(voice, [*ladder.rungs, *ladder.others[:most_others]])])


def estimates_text(voice: Voice, rows: Sequence[EstimateRow]) -> str:
    """Show the prior, the evidence and what has moved, for the models that have coded."""
    lines = [voice.say("ladder.estimates"), *_table(voice, rows)]
    for row in rows:
        if round(row.success, 2) != round(row.prior_success, 2):
            before, now = f"{row.prior_success:.0%}", f"{row.success:.0%}"
            lines.append(voice.say("ladder.moved", model=row.model, before=before, now=now))
    if all(row.success == row.prior_success for row in rows):
        lines.append(voice.say("ladder.unmoved"))
    return "\n".join(lines)


def _table(voice: Voice, rows: Sequence[EstimateRow]) -> list[str]:
    heads = [voice.say(f"ladder.head_{it}") for it in ("model", "source", "prior", "own", "now")]
    cells = [
        [
            plain(row.model),
            voice.say(f"ladder.{row.source}"),
            f"{row.prior_success:.0%} ${row.prior_usd:.2f}",
            f"{row.passed}/{row.tries}" if row.tries else "-",
            f"{row.success:.0%} ${row.usd:.2f}",
        ]
        for row in rows
    ]
    return [f"  {line}" for line in table([heads, *cells], left=2)]
