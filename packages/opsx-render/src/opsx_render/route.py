"""A prompt's band, and where it sends each role and agent."""

from collections.abc import Mapping, Sequence

import attrs

from opsx_render._layout import flow
from opsx_render._voice import Voice, plain

__all__ = ["Destination", "Route", "route_text"]


@attrs.frozen
class Destination:
    """An agent or `@role`. `target` is the tier that it aims for, unless it is pinned."""

    seat: str
    target: str | None
    model: str | None


@attrs.frozen(kw_only=True)
class Route:
    """What routing makes of a prompt. A `doubtful` one is in its band for want of confidence."""

    band: str
    score: float
    confidence: float
    signals: Mapping[str, float]
    follow_up: bool
    doubtful: bool
    destinations: Sequence[Destination]


def route_text(voice: Voice, route: Route) -> str:
    """Word the band, its evidence and the targets."""
    figures = {"score": f"{route.score:.3f}", "confidence": f"{route.confidence:.2f}"}
    lines = [voice.say("route.verdict", band=route.band, **figures)]
    if route.follow_up:
        lines.append(voice.say("route.follow_up"))
    if route.doubtful:
        lines.append(voice.say("route.doubt"))
    signals = [f"{family} {weight:+g}" for family, weight in route.signals.items()]
    lines += flow(voice.say("route.signals"), signals or [voice.say("route.no_signals")], ", ")
    width = max((len(row.seat) for row in route.destinations), default=0)
    for row in route.destinations:
        model = plain(row.model) if row.model else voice.say("route.no_pick")
        lines.append(f"  {row.seat:<{width}}  {row.target or '-':<4}  {model}")
    return "\n".join(lines)
