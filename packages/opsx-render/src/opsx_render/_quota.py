"""The widget that shows each provider's quota."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Protocol

from opsx_render._voice import Voice, plain

# omp cuts a widget off after ten lines.
_MOST_LINES = 10


class Window(Protocol):
    """A quota window. Only a `shared` one applies to all of the provider's models."""

    @property
    def label(self) -> str: ...
    @property
    def window(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def remaining(self) -> float: ...
    @property
    def resets_at(self) -> float | None: ...


class Balance(Protocol):
    """Prepaid credit."""

    @property
    def amount(self) -> float: ...
    @property
    def unit(self) -> str: ...


class Usage(Protocol):
    """One provider's meters."""

    @property
    def accounts(self) -> int: ...
    @property
    def windows(self) -> Sequence[Window]: ...
    @property
    def balances(self) -> Sequence[Balance]: ...


def quota_lines(voice: Voice, usages: Sequence[tuple[str, Usage]]) -> list[str]:
    """Give one line per labelled provider."""
    lines = [f"{plain(label)}: {' · '.join(_meters(voice, usage))}" for label, usage in usages]
    return [*lines[: _MOST_LINES - 1], " | ".join(lines[_MOST_LINES - 1 :])][: len(lines)]


def _meters(voice: Voice, usage: Usage) -> Iterator[str]:
    for window in usage.windows:
        name = (window.window if window.kind == "shared" else window.label) or window.label
        if window.remaining <= 0 and window.resets_at:
            time = datetime.fromtimestamp(window.resets_at, UTC)
            yield voice.say("picking.quota_spent", window=name, time=time)
        else:
            yield voice.say("picking.quota_window", window=name, share=f"{window.remaining:.0%}")
    for balance in usage.balances:
        yield voice.say("picking.quota_balance", amount=f"{balance.amount:g} {balance.unit}")
    if usage.accounts > 1:
        yield voice.say("picking.quota_accounts", count=usage.accounts)
