"""The explanation of a selection: each ranking, and why each other model lost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import attrs

from opsx_render._choices import folded
from opsx_render._layout import flow
from opsx_render._voice import Voice, plain

_NAMES_SHOWN = 6


@attrs.frozen
class ModelRow:
    """One model in one contest. `place` is set if it was ranked, and `lost_on` unless it won."""

    model: str
    tier: str
    tier_source: str
    billing: str
    cost: float
    score: float | None
    remaining: float | None
    place: int | None
    lost_on: str | None
    lost_to: str | None
    detail: str | None = None


@attrs.frozen
class Contest:
    """The seats that share one ranking. A pinned seat has none."""

    seats: tuple[str, ...]
    tier: str | None
    pick: str | None
    ranking: tuple[ModelRow, ...] = ()
    filtered: tuple[ModelRow, ...] = ()


def why_text(voice: Voice, contests: Sequence[Contest], *, in_full: bool) -> str:
    """Explain contests. Unless `in_full`, filtered models are summed up, once per filter."""
    blocks = [list(_contest(voice, contest, in_full)) for contest in contests]
    if not in_full:
        blocks.append(list(_filtered(voice, contests)))
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _contest(voice: Voice, contest: Contest, in_full: bool) -> Iterator[str]:
    if contest.tier is None:
        yield folded(voice.say("why.pinned", seats=contest.seats, model=contest.pick))
        return
    yield folded(voice.say("why.contest", seats=contest.seats, tier=_tier(voice, contest.tier)))
    if contest.pick is None:
        yield f"  {voice.say('why.nobody')}"
    for row in contest.ranking + (contest.filtered if in_full else ()):
        place = f"{row.place}." if row.place else "-"
        yield from flow(f"  {place} {plain(row.model)}", _facts(voice, row, in_full))


def _facts(voice: Voice, row: ModelRow, in_full: bool) -> list[str]:
    facts = [voice.say(f"choices.billing_{row.billing}"), _tier(voice, row.tier)]
    if in_full:
        facts.append(voice.say(f"why.tier_from_{row.tier_source}"))
    facts.append(f"${row.cost:g}")
    if row.score is not None and in_full:
        facts.append(voice.say("why.score", score=f"{row.score:g}"))
    if row.remaining is not None:
        facts.append(voice.say("why.left", share=f"{row.remaining:.0%}"))
    verdict = voice.say(f"why.{row.lost_on or 'picked'}")
    if row.place is None and (cause := row.detail or row.lost_to):
        verdict += f" ({plain(cause)})"
    return [f"[{' · '.join(facts)}]", verdict]


def _filtered(voice: Voice, contests: Sequence[Contest]) -> Iterator[str]:
    seen = {row.model for contest in contests for row in contest.ranking}
    by_filter = defaultdict(list)
    for contest in contests:
        for row in contest.filtered:
            if row.model not in seen:
                seen.add(row.model)
                by_filter[row.lost_on or ""].append(row.model)
    if not by_filter:
        return
    yield voice.say("why.filtered")
    for name, models in sorted(by_filter.items()):
        shown = [plain(model) for model in models[:_NAMES_SHOWN]]
        if len(models) > _NAMES_SHOWN:
            shown.append("…")
        yield from flow(f"  {voice.say(f'why.{name}')} ({len(models)}):", shown)
    yield voice.say("why.hint")


def _tier(voice: Voice, tier: str) -> str:
    return voice.say(f"choices.tier_{tier}")
