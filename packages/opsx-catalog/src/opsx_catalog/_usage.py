"""The host's usage reports, read into shares of quota left."""

import attrs

from ._errors import CatalogError
from ._numbers import as_number

# A window that is full but still served ranks as nearly spent, not as spent.
_STILL_SERVED = 0.01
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
    """The amount left, in `unit`, of a meter that has no share."""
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
    provider = _text(report.get("provider"))
    if provider is None:
        raise CatalogError.expected(f"{place}.provider", "a provider id", report.get("provider"))
    listed = report.get("limits") or []
    if not isinstance(listed, list):
        raise CatalogError.expected(f"{place}.limits", "a list of limits", listed)
    return UsageReport(provider, tuple(filter(None, map(_read_limit, listed))))


def _read_limit(entry: object) -> Limit | None:
    limit = _fields(entry)
    scope, window, amount = (_fields(limit.get(part)) for part in ("scope", "window", "amount"))
    remaining = _share_left(amount)
    balance = _figure(amount.get("remaining")) if remaining is None else None
    if limit.get("status") == "exhausted":
        remaining = 0.0
    elif limit.get("status") == "warning" and remaining == 0:
        remaining = _STILL_SERVED
    if remaining is None and balance is None:
        return None
    limit_id = _text(limit.get("id")) or ""
    resets_at_ms = _figure(window.get("resetsAt")) or 0
    return Limit(
        id=limit_id,
        label=_text(limit.get("label")) or limit_id,
        window=_text(window.get("id")) or _text(scope.get("windowId")) or "",
        remaining=remaining,
        balance=balance,
        unit=_text(amount.get("unit")) or "unknown",
        resets_at=resets_at_ms / 1000 if 0 < resets_at_ms < _YEAR_3000_MS else None,
        model=_text(scope.get("modelId")),
        tier=_text(scope.get("tier")),
        shared=scope.get("shared") is True,
        group=_text(scope.get("sharedGroup")),
    )


def _share_left(amount: dict[str, object]) -> float | None:
    """Work the share out from whichever figures are there, in omp's order of trust."""
    used, limit, left = (_figure(amount.get(field)) for field in ("used", "limit", "remaining"))
    if limit is None or limit <= 0:
        limit = 100.0 if amount.get("unit") == "percent" else None
    if (used_share := _figure(amount.get("usedFraction"))) is not None:
        share = 1 - used_share
    elif used is not None and limit:
        share = 1 - used / limit
    elif (left_share := _figure(amount.get("remainingFraction"))) is not None:
        share = left_share
    elif left is not None and limit:
        share = left / limit
    else:
        return None
    # Rounded, or 90% used would leave 0.0999… and cross a 10% threshold.
    return round(min(max(share, 0.0), 1.0), 9)


def _figure(value: object) -> float | None:
    """Read a number, which a reporter may pass on as text, the way its provider sent it."""
    try:
        return as_number(float(value) if isinstance(value, str) else value)
    except ValueError:
        return None


def _fields(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
