"""How much quota each model has left at one moment."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import attrs

from ._meters import Meter, interpret
from ._usage import Limit, UsageReport

_Account = tuple[Meter, ...]


@attrs.frozen
class Quota:
    """The share left, from 0 to 1, in the window that binds."""

    remaining: float
    resets_at: float | None = None
    """Epoch seconds. With nothing left, this is when the model can be used again."""


@attrs.frozen
class UsageWindow:
    """A window to show to the user."""

    label: str
    window: str
    remaining: float
    resets_at: float | None
    kind: Literal["shared", "scoped", "info", "overage"]
    """It gates every model, gates some, gates none, or meters paid use beyond the plan."""


@attrs.frozen
class Balance:
    """Prepaid credit to show to the user."""

    label: str
    amount: float
    unit: str


@attrs.frozen
class ProviderUsage:
    """A provider's meters, from the account that has the most left."""

    provider: str
    accounts: int
    windows: tuple[UsageWindow, ...]
    balances: tuple[Balance, ...]


class Quotas:
    """Usage reports as they stand at `now`, in epoch seconds.

    `lends` maps a provider to another whose reports it uses when it has none of its own.
    """

    def __init__(
        self, reports: Iterable[UsageReport], now: float, lends: Mapping[str, str] | None = None
    ) -> None:
        own: dict[str, list[_Account]] = {}
        for report in reports:
            own.setdefault(report.provider, []).append(_live_meters(report, now))
        borrowed = {
            borrower: own[lender]
            for borrower, lender in (lends or {}).items()
            if lender in own and borrower not in own
        }
        self._accounts = own | borrowed
        self._tests = {
            provider: [meter.covers for account in accounts for meter in account if meter.covers]
            for provider, accounts in self._accounts.items()
        }
        # Models under the same meters have the same quota, and most providers have one such set.
        self._answers: dict[tuple[str, tuple[bool, ...]], Quota | None] = {}

    def of(self, provider: str, model_id: str) -> Quota | None:
        """Return the least left over a model's windows, on its best account; None if unknown."""
        if provider not in self._accounts:
            return None
        model_id = model_id.lower()
        question = (provider, tuple(covers(model_id) for covers in self._tests[provider]))
        if question not in self._answers:
            self._answers[question] = _best(
                [_binding(_gates(account, model_id)) for account in self._accounts[provider]]
            )
        return self._answers[question]

    def summary(self) -> tuple[ProviderUsage, ...]:
        """Describe each provider that has something to show, in order of id."""
        usages = (_describe(*entry) for entry in sorted(self._accounts.items()))
        return tuple(usage for usage in usages if usage.windows or usage.balances)


def _live_meters(report: UsageReport, now: float) -> _Account:
    meters = (
        interpret(report.provider, limit)
        for limit in report.limits
        if limit.resets_at is None or limit.resets_at > now
    )
    return tuple(meter for meter in meters if meter.role != "ignored")


def _gates(account: _Account, model_id: str) -> list[Limit]:
    meters = [
        meter
        for meter in account
        if meter.role == "quota" and (meter.covers is None or meter.covers(model_id))
    ]
    return [meter.limit for meter in [meter for meter in meters if not meter.spare] or meters]


def _binding(limits: Iterable[Limit]) -> Quota | None:
    """Return the emptiest window; of equally empty ones, the last to reset."""
    quotas = []
    for limit in limits:
        if limit.remaining is not None:
            quotas.append(Quota(limit.remaining, limit.resets_at))
        elif limit.balance is not None and limit.balance <= 0:
            quotas.append(Quota(0.0, limit.resets_at))
    return min(quotas, key=_ampleness, default=None)


def _best(accounts: Sequence[Quota | None]) -> Quota | None:
    best = max(filter(None, accounts), key=_ampleness, default=None)
    if best is not None and best.remaining == 0 and None in accounts:
        # The account that reports nothing may well serve the request.
        return None
    return best


def _ampleness(quota: Quota) -> tuple[float, float]:
    return quota.remaining, -(math.inf if quota.resets_at is None else quota.resets_at)


def _describe(provider: str, accounts: Sequence[_Account]) -> ProviderUsage:
    windows: dict[object, UsageWindow] = {}
    balances = []
    for index, meter in enumerate(max(accounts, key=_health)):
        limit = meter.limit
        if limit.balance is not None:
            balances.append(Balance(limit.label, limit.balance, limit.unit))
        elif limit.remaining is not None:
            window = UsageWindow(
                limit.label, limit.window, limit.remaining, limit.resets_at, _kind(meter)
            )
            windows.setdefault((limit.group, limit.window) if limit.group else index, window)
    return ProviderUsage(provider, len(accounts), tuple(windows.values()), tuple(balances))


def _health(account: _Account) -> tuple[float, float, float]:
    """Rank accounts by the windows that gate every model, then by all, then by credit."""
    gates = [meter for meter in account if meter.role == "quota"]
    if not gates:
        return -1.0, -1.0, 0.0
    shared = _binding(meter.limit for meter in gates if meter.limit.shared or not meter.covers)
    overall = _binding(meter.limit for meter in gates)
    return (
        shared.remaining if shared else 1.0,
        overall.remaining if overall else 1.0,
        sum(meter.limit.balance or 0.0 for meter in gates),
    )


def _kind(meter: Meter) -> Literal["shared", "scoped", "info", "overage"]:
    if meter.role == "quota":
        return "shared" if meter.covers is None or meter.limit.shared else "scoped"
    return "overage" if meter.role == "overage" else "info"
