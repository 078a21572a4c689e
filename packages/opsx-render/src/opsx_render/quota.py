"""What is left of each quota window and who used it, as text and as JSON."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal

import attrs

from opsx_render._layout import flow
from opsx_render._quota_widget import Credit, short_name, window_names
from opsx_render._voice import Notice, Voice

__all__ = [
    "ItemShare",
    "ProviderQuota",
    "WindowName",
    "WindowQuota",
    "WindowShare",
    "meter_amount",
    "quota_json",
    "quota_text",
]

_MOST_CHANGES = 8
# omp keeps a report for five minutes, so one that is younger than this is as new as can be had.
_FRESH = 600


@attrs.frozen
class WindowName:
    """The provider's words for a window. `window` is its period, such as `5h` or `weekly`."""

    id: str
    label: str
    window: str
    kind: str


@attrs.frozen
class WindowShare:
    """How much of a window one work item is estimated to have used."""

    provider: str
    name: WindowName
    share: float


@attrs.frozen
class ItemShare:
    """A work item's estimated part of a window's current period. `here` is in this project."""

    project: str
    item: str
    change: str | None
    share: float
    here: bool


@attrs.frozen(kw_only=True)
class WindowQuota:
    """A window. `pace` is the share used in an hour, and `amount` is the overage so far."""

    name: WindowName
    used: float | None
    resets_at: float | None
    duration: float | None
    amount: float | None
    unit: str
    billed: bool
    pace: float | None
    pace_from: Literal["readings", "period"] | None
    runs_out_at: float | None
    shares: tuple[ItemShare, ...]

    @property
    def other(self) -> float:
        """The share that no booked call explains."""
        return max(0.0, (self.used or 0.0) - sum(row.share for row in self.shares))

    def outlook(self, now: float) -> Literal["reset", "spent", "runs_out", "lasts", "unknown"]:
        """Say what becomes of the window. `reset` means that it has been, since it was read."""
        if self.resets_at is not None and self.resets_at <= now:
            return "reset"
        if self.used is not None and self.used >= 1:
            return "spent"
        if self.pace is None:
            return "unknown"
        return "lasts" if self.runs_out_at is None else "runs_out"


@attrs.frozen(kw_only=True)
class ProviderQuota:
    """A provider's windows, on the account that has the most left."""

    provider: str
    read_at: float
    accounts: int
    windows: tuple[WindowQuota, ...]
    balances: Sequence[Credit]


def quota_text(
    voice: Voice, providers: Sequence[ProviderQuota], now: float, *, stored: bool = False
) -> str:
    """List each provider's windows. `stored` says that no new report could be had."""
    blocks = ["\n".join(_provider_lines(voice, row, now, stored)) for row in providers]
    if stored:
        blocks.insert(0, voice.say("quota.stored"))
    if any(window.shares for row in providers for window in row.windows):
        blocks.append(voice.say("quota.estimate_note"))
    return "\n\n".join(blocks)


def quota_json(providers: Sequence[ProviderQuota], now: float) -> list[dict[str, object]]:
    """Give the providers as data."""
    return [
        {
            "provider": row.provider,
            "read_at": _iso(row.read_at),
            "age_seconds": max(0, round(now - row.read_at)),
            "accounts": row.accounts,
            "windows": [_window_json(window, now) for window in row.windows],
            "balances": [{"amount": b.amount, "unit": b.unit} for b in row.balances],
        }
        for row in providers
    ]


def share_lines(voice: Voice, shares: Sequence[WindowShare]) -> list[str]:
    """Word a work item's share of each window, for the lines under its status."""
    lines = []
    for provider, parts in share_parts(shares):
        lines += flow(f"    {voice.say('quota.change_share', provider=provider)}", parts, " · ")
    return lines


def share_parts(shares: Sequence[WindowShare]) -> Iterator[tuple[str, list[str]]]:
    """Give each provider's name, with the name and share of each of its windows."""
    for provider in dict.fromkeys(share.provider for share in shares):
        rows = [share for share in shares if share.provider == provider]
        titles = window_names([row.name for row in rows])
        parts = [f"{title} {_percent(row.share)}" for title, row in zip(titles, rows, strict=True)]
        yield short_name(provider), parts


def share_json(share: WindowShare) -> dict[str, object]:
    """Give a work item's share of a window as data."""
    return {"provider": share.provider, **attrs.asdict(share.name), "share": round(share.share, 6)}


def meter_amount(amount: float, unit: str) -> str:
    """Write an amount in a meter's own unit."""
    if unit == "usd":
        return f"${amount:,.2f}"
    figure = f"{amount:,.2f}".removesuffix(".00")
    return figure if unit == "unknown" else f"{figure} {short_name(unit)}"


def _provider_lines(voice: Voice, row: ProviderQuota, now: float, stored: bool) -> Iterator[str]:
    notes = []
    if stored or now - row.read_at > _FRESH:
        notes.append(voice.say("quota.age", age=_span(now - row.read_at)))
    if row.accounts > 1:
        notes.append(voice.say("quota.accounts", count=row.accounts))
    yield from (line.rstrip() for line in flow(f"{short_name(row.provider)} ", notes, " · "))
    titles = window_names([window.name for window in row.windows])
    for title, window in zip(titles, row.windows, strict=True):
        yield from flow(f"  {title} ", _state(voice, window, now), " · ")
        if window.outlook(now) == "reset":
            continue
        if forecast := _forecast(voice, window, now):
            yield from flow("   ", forecast, " · ")
        if window.shares:
            yield from flow(f"    {voice.say('quota.shares')}", _item_shares(voice, window), " · ")
    for balance in row.balances:
        yield f"  {voice.say('quota.balance', amount=meter_amount(balance.amount, balance.unit))}"


def _state(voice: Voice, window: WindowQuota, now: float) -> list[str]:
    outlook = window.outlook(now)
    if outlook == "reset":
        return [voice.say("quota.was_reset", time=_time(window.resets_at or now))]
    parts = []
    if window.amount is not None:
        parts.append(
            voice.say("quota.overage_used", amount=meter_amount(window.amount, window.unit))
        )
    if outlook == "spent":
        parts.append(voice.say("quota.spent_and_billed" if window.billed else "quota.spent"))
    elif window.used is not None:
        parts.append(voice.say("quota.left", share=_percent(1 - window.used)))
    if window.resets_at:
        wait = _span(window.resets_at - now)
        parts.append(voice.say("quota.resets", time=_time(window.resets_at), wait=wait))
    return parts


def _forecast(voice: Voice, window: WindowQuota, now: float) -> list[str]:
    if window.used is None or window.outlook(now) == "spent":
        return []
    if window.pace is None:
        return [voice.say("quota.pace_unknown")]
    if window.duration and window.duration <= 86_400:
        pace = Notice("quota.per_hour", share=_percent(window.pace))
    else:
        pace = Notice("quota.per_day", share=_percent(window.pace * 24))
    parts = [voice.say(f"quota.pace_{window.pace_from}", pace=pace)]
    if window.runs_out_at is not None:
        parts.append(voice.say("quota.runs_out", time=_time(window.runs_out_at)))
    elif window.resets_at:
        parts.append(voice.say("quota.lasts"))
    return parts


def _item_shares(voice: Voice, window: WindowQuota) -> list[str]:
    changes = [row for row in window.shares if row.change]
    parts = []
    for row in changes[:_MOST_CHANGES]:
        key = "quota.change" if row.here else "quota.change_elsewhere"
        parts.append(voice.say(key, name=short_name(row.item), share=_percent(row.share)))
    rest = {
        "quota.more_changes": sum(row.share for row in changes[_MOST_CHANGES:]),
        "quota.no_change": sum(row.share for row in window.shares if not row.change),
        "quota.other": round(window.other, 6),
    }
    return parts + [voice.say(key, share=_percent(share)) for key, share in rest.items() if share]


def _window_json(window: WindowQuota, now: float) -> dict[str, object]:
    outlook = window.outlook(now)
    overage = {"amount": window.amount, "unit": window.unit}
    return {
        **attrs.asdict(window.name),
        "used": window.used,
        "remaining": None if window.used is None else round(1 - window.used, 9),
        "billed": window.billed,
        "resets_at": _iso(window.resets_at),
        "duration_seconds": window.duration,
        "overage": None if window.amount is None else overage,
        "pace_per_hour": None if window.pace is None else round(window.pace, 9),
        "pace_from": window.pace_from,
        "outlook": outlook,
        "runs_out_at": _iso(window.runs_out_at) if outlook == "runs_out" else None,
        "estimated_shares": [
            {"project": r.project, "item": r.item, "change": r.change, "share": round(r.share, 6)}
            for r in window.shares
        ],
        "other_share": round(window.other, 6),
    }


def _percent(share: float) -> str:
    """Write a share, with a decimal near the ends so that a little does not read as nothing."""
    if 0 < share < 0.0005:
        return "<0.1%"
    places = 1 if share < 0.0995 or 0.995 <= share < 1 else 0
    return f"{share * 100:.{places}f}".removesuffix(".0") + "%"


def _span(seconds: float) -> Notice:
    hours, minutes = divmod(max(0, round(seconds / 60)), 60)
    days, hours = divmod(hours, 24)
    if days:
        return Notice("quota.days", days=days, hours=hours)
    if hours:
        return Notice("quota.hours", hours=hours, minutes=minutes)
    return Notice("quota.minutes", minutes=minutes)


def _time(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)


def _iso(at: float | None) -> str | None:
    return None if at is None else _time(at).isoformat(timespec="seconds")
