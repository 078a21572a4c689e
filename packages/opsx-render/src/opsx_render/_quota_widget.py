"""The widget that shows each provider's quota."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Protocol

from opsx_render._layout import columns, head_of
from opsx_render._voice import Voice, plain

# omp cuts a widget off after ten lines.
_MOST_LINES = 10
# The longest name that leaves room for its figure on a line.
_NAME_COLUMNS = 44
_PERIOD_COLUMNS = 12


class Named(Protocol):
    """What names a quota window. Only a `shared` one applies to all of the provider's models."""

    @property
    def label(self) -> str: ...
    @property
    def window(self) -> str: ...
    @property
    def kind(self) -> str: ...


class Window(Named, Protocol):
    """A quota window."""

    @property
    def remaining(self) -> float: ...
    @property
    def resets_at(self) -> float | None: ...
    @property
    def billed(self) -> bool: ...
    @property
    def unlimited(self) -> bool: ...
    @property
    def used(self) -> float | None: ...
    @property
    def unit(self) -> str | None: ...


class Credit(Protocol):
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
    def balances(self) -> Sequence[Credit]: ...


def quota_lines(voice: Voice, usages: Sequence[tuple[str, Usage]]) -> list[str]:
    """Give one line per labelled provider."""
    lines = [f"{plain(label)}: {' · '.join(_meters(voice, usage))}" for label, usage in usages]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [" | ".join(lines[_MOST_LINES - 1 :])]
    return lines


def window_names(windows: Sequence[Named]) -> list[str]:
    """Give each of a provider's windows the shortest name that tells it from the others."""
    rows = [(short_name(w.label), short_name(w.window, _PERIOD_COLUMNS), w.kind) for w in windows]
    shared = Counter(period for _, period, kind in rows if kind == "shared" and period)
    labels = Counter(
        label for label, period, kind in rows if kind != "shared" or shared[period] != 1
    )
    seen: Counter[str] = Counter()
    names = []
    for label, period, kind in rows:
        if kind == "shared" and shared[period] == 1:
            name = period
        elif label and labels[label] == 1:
            name = label
        else:
            name = f"{label} {period}".strip()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return names


def short_name(text: str, most: int = _NAME_COLUMNS) -> str:
    """Escape a name, and cut its end if it is wider than `most` columns."""
    text = plain(text)
    return text if columns(text) <= most else f"{head_of(text, most - 1)}…"


def _state(voice: Voice, name: str, window: Window) -> str:
    if window.unlimited:
        return voice.say("picking.quota_used", window=name, amount=f"{window.used:g} {window.unit}")
    if window.remaining <= 0 and window.resets_at:
        key = "picking.quota_billed_until" if window.billed else "picking.quota_spent"
        return voice.say(key, window=name, time=datetime.fromtimestamp(window.resets_at, UTC))
    if window.billed:
        return voice.say("picking.quota_billed", window=name)
    return voice.say("picking.quota_window", window=name, share=f"{window.remaining:.0%}")


def _meters(voice: Voice, usage: Usage) -> Iterator[str]:
    for name, window in zip(window_names(usage.windows), usage.windows, strict=True):
        yield _state(voice, name, window)
    for balance in usage.balances:
        yield voice.say("picking.quota_balance", amount=f"{balance.amount:g} {balance.unit}")
    if usage.accounts > 1:
        yield voice.say("picking.quota_accounts", count=usage.accounts)
