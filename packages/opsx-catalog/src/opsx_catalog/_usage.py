"""The host's usage reports, read into shares of quota left."""

import re

import attrs

from ._errors import CatalogError
from ._loose_json import fields, figure, text
from ._unlisted_meters import unlisted_meters

_PERIOD = re.compile(r"(\d{1,4})([mhdw])")
_SECONDS = {"m": 60.0, "h": 3600.0, "d": 86_400.0, "w": 604_800.0}
# A later reset is no date at all, such as one in the wrong unit.
_YEAR_3000_MS = 32_503_680_000_000


@attrs.frozen(kw_only=True)
class Limit:
    """One meter of an account."""

    id: str
    label: str = ""
    window: str = ""
    """The host's id of the period, such as `5h` or `monthly`."""
    remaining: float | None = None
    """The share left, from 0 to 1."""
    balance: float | None = None
    """The amount left, in `unit`."""
    used: float | None = None
    status: str | None = None
    """As the reporter states it: `ok`, `warning`, `exhausted` or `unknown`."""
    duration: float | None = None
    """The period's length in seconds."""
    unit: str = "unknown"
    resets_at: float | None = None
    """Epoch seconds."""
    model: str | None = None
    tier: str | None = None
    """The provider's word for a family of models, or for a subscription."""
    shared: bool = False
    group: str | None = None
    """The same on copies of one upstream meter."""


@attrs.frozen
class UsageReport:
    """The meters of one credential."""

    provider: str
    limits: tuple[Limit, ...]
    fetched_at: float | None = None
    """Epoch seconds."""


def read_usage(data: object) -> tuple[UsageReport, ...]:
    """Read `omp usage --json` output or a list of reports; None means that there are none.

    Extensions can add reporters, so a limit that makes no sense is dropped and the rest is kept.
    """
    if data is None:
        return ()
    if isinstance(data, dict):
        if "reports" not in data:
            raise CatalogError("reports", "missing; expected the output of `omp usage --json`")
        data = data["reports"] or []
    if not isinstance(data, list | tuple):
        raise CatalogError.expected("reports", "a list of usage reports", data)
    return tuple(_read_report(report, f"reports[{index}]") for index, report in enumerate(data))


def _read_report(report: object, place: str) -> UsageReport:
    if not isinstance(report, dict):
        raise CatalogError.expected(place, "a report object", report)
    provider = text(report.get("provider"))
    if provider is None:
        raise CatalogError.expected(f"{place}.provider", "a provider id", report.get("provider"))
    listed = report.get("limits") or []
    if not isinstance(listed, list):
        raise CatalogError.expected(f"{place}.limits", "a list of limits", listed)
    limits = map(_read_limit, [*listed, *unlisted_meters(report, listed)])
    return UsageReport(provider, tuple(filter(None, limits)), _time(report.get("fetchedAt")))


def _read_limit(entry: object) -> Limit | None:
    limit = fields(entry)
    scope, window, amount = (fields(limit.get(part)) for part in ("scope", "window", "amount"))
    used, allowance, balance = (figure(amount.get(key)) for key in ("used", "limit", "remaining"))
    status = text(limit.get("status"))
    remaining = 0.0 if status == "exhausted" else _share_left(amount)
    # An allowance of 0 is how reporters say that the account has no such meter.
    if allowance == 0 or (remaining is None and balance is None and used is None):
        return None
    limit_id = text(limit.get("id")) or ""
    period = text(window.get("id")) or text(scope.get("windowId")) or ""
    return Limit(
        id=limit_id,
        label=text(limit.get("label")) or limit_id,
        window=period,
        remaining=remaining,
        balance=balance,
        used=used,
        status=status,
        duration=_duration(window, period),
        unit=text(amount.get("unit")) or "unknown",
        resets_at=_time(window.get("resetsAt")),
        model=text(scope.get("modelId")),
        tier=text(scope.get("tier")),
        shared=scope.get("shared") is True,
        group=text(scope.get("sharedGroup")),
    )


def _time(value: object) -> float | None:
    milliseconds = figure(value) or 0
    return milliseconds / 1000 if 0 < milliseconds < _YEAR_3000_MS else None


def _duration(window: dict[str, object], period: str) -> float | None:
    if stated := _time(window.get("durationMs")):
        return stated
    named = _PERIOD.fullmatch(period)
    return (int(named[1]) * _SECONDS[named[2]] or None) if named else None


def _share_left(amount: dict[str, object]) -> float | None:
    """Work the share out from whichever figures are there, in omp's order of trust."""
    used, limit, left = (figure(amount.get(field)) for field in ("used", "limit", "remaining"))
    if limit is None or limit <= 0:
        limit = 100.0 if amount.get("unit") == "percent" else None
    if (used_share := figure(amount.get("usedFraction"))) is not None:
        share = 1 - used_share
    elif used is not None and limit:
        share = 1 - used / limit
    elif (left_share := figure(amount.get("remainingFraction"))) is not None:
        share = left_share
    elif left is not None and limit:
        share = left / limit
    else:
        return None
    # Rounded, or 90% used would leave 0.0999… and cross a 10% threshold.
    return round(min(max(share, 0.0), 1.0), 9)
