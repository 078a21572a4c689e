"""How hard a request looks, from its text alone."""

from collections.abc import Callable
from functools import cache

from opsx_routing._difficulty import TYPICAL, Band, Difficulty


def classify(prompt: str, *, previous: Band | None = None, plan_mode: bool = False) -> Difficulty:
    """Put a request in a band. Doubt and failure both give `complex`, never a cheaper band."""
    try:
        return _judge()(prompt, previous, plan_mode)
    except Exception:
        return Difficulty("complex", TYPICAL["complex"], 0.0)


@cache
def _judge() -> Callable[[str, Band | None, bool], Difficulty]:
    # Routing by difficulty is opt-in, so most sessions need not load it.
    from opsx_routing._scoring import judge

    return judge
