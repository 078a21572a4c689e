"""The explanation of a selection: each ranking, and where every other model fell."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import attrs

from opsx_render._choices import folded
from opsx_render._voice import Voice, flow, plain

_NAMES_SHOWN = 6


@attrs.frozen
class Standing:
    """One model in one contest. It has a `place` if it was ranked, and the pick lost on nothing."""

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
    ranking: tuple[Standing, ...] = ()
    filtered: tuple[Standing, ...] = ()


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
    for standing in contest.ranking + (contest.filtered if in_full else ()):
        place = f"{standing.place}." if standing.place else "-"
        yield from flow(f"  {place} {plain(standing.model)}", _facts(voice, standing, in_full))


def _facts(voice: Voice, standing: Standing, in_full: bool) -> list[str]:
    facts = [voice.say(f"choices.billing_{standing.billing}"), _tier(voice, standing.tier)]
    if in_full:
        facts.append(voice.say(f"why.tier_from_{standing.tier_source}"))
    facts.append(f"${standing.cost:g}")
    if standing.score is not None and in_full:
        facts.append(voice.say("why.score", score=f"{standing.score:g}"))
    if standing.remaining is not None:
        facts.append(voice.say("why.left", share=f"{standing.remaining:.0%}"))
    verdict = voice.say(f"why.{standing.lost_on or 'picked'}")
    if standing.place is None and (cause := standing.detail or standing.lost_to):
        verdict += f" ({plain(cause)})"
    return [f"[{' · '.join(facts)}]", verdict]


def _filtered(voice: Voice, contests: Sequence[Contest]) -> Iterator[str]:
    ranked = {standing.model for contest in contests for standing in contest.ranking}
    never_ranked: dict[str, str] = {}
    for standing in (s for contest in contests for s in contest.filtered if s.model not in ranked):
        never_ranked.setdefault(standing.model, standing.lost_on or "")
    if not never_ranked:
        return
    yield voice.say("why.filtered")
    for name, group in groupby(
        sorted(never_ranked, key=never_ranked.__getitem__), never_ranked.get
    ):
        models = [plain(model) for model in group]
        shown = models[:_NAMES_SHOWN] + ["…"] * (len(models) > _NAMES_SHOWN)
        yield from flow(f"  {voice.say(f'why.{name}')} ({len(models)}):", shown)
    yield voice.say("why.hint")


def _tier(voice: Voice, tier: str) -> str:
    return voice.say(f"choices.tier_{tier}")
