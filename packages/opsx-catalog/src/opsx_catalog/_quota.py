"""How much quota each model has left at one moment."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import attrs

from ._meters import Meter, interpret, may_leave_out
from ._usage import UsageReport

# Gemini CLI puts the time of the reset in a limit's id.
_RESET_IN_ID = re.compile(r"(?<=:)reset-\d+$")


class _Account(NamedTuple):
    report: UsageReport
    meters: tuple[Meter, ...]
    """Those that have not expired."""
    pays_overage: bool


@attrs.frozen
class Quota:
    """The share left, from 0 to 1, in the window that binds."""

    remaining: float
    resets_at: float | None = None
    """Epoch seconds. With nothing left, this is when the plan serves the model again."""
    overage: bool = False
    """Nothing is left, but the provider still serves the model and charges for it."""
    fetched_at: float | None = None
    """When the provider was asked, in epoch seconds."""


@attrs.frozen
class UsageWindow:
    """A window to show to the user."""

    label: str
    window: str
    remaining: float
    resets_at: float | None
    kind: Literal["shared", "scoped", "info", "overage"]
    """It gates every model, gates some, gates none, or meters paid use beyond the plan."""
    id: str = ""
    """Unique within the provider, and the same from one report to the next."""
    duration: float | None = None
    """Seconds."""
    billed: bool = False
    """It is spent, and the provider charges for further use."""
    used: float | None = None
    """How much an overage meter has run up, in `unit`."""
    unit: str | None = None
    unlimited: bool = False
    """An overage meter that states no limit. Its `remaining` is 1."""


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
    fetched_at: float | None = None
    """When the provider was asked, in epoch seconds."""


class Quotas:
    """Usage reports as they stand at `now`, in epoch seconds.

    `lends` maps a provider to another whose reports it uses when it has none of its own.
    """

    def __init__(
        self, reports: Iterable[UsageReport], now: float, lends: Mapping[str, str] | None = None
    ) -> None:
        own: dict[str, list[_Account]] = {}
        for report in reports:
            own.setdefault(report.provider, []).append(_account(report, now))
        borrowed = {
            borrower: own[lender]
            for borrower, lender in (lends or {}).items()
            if lender in own and borrower not in own
        }
        self._accounts = own | borrowed
        self._tests = {
            provider: [meter.covers for each in accounts for meter in each.meters if meter.covers]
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
                [_binding(each, _gates(each, model_id)) for each in self._accounts[provider]]
            )
        return self._answers[question]

    def may_be_charged(self, provider: str, model_id: str) -> bool:
        """Say whether a plan may charge for a model that it lists, on any of its accounts."""
        accounts = self._accounts.get(provider, ())
        return any(may_leave_out(account.report, model_id.lower()) for account in accounts)

    def summary(self) -> tuple[ProviderUsage, ...]:
        """Describe each provider that has something to show, in order of id."""
        usages = (_describe(*entry) for entry in sorted(self._accounts.items()))
        return tuple(usage for usage in usages if usage.windows or usage.balances)


def _account(report: UsageReport, now: float) -> _Account:
    meters = tuple(
        meter
        for meter in interpret(report)
        if meter.role != "ignored" and (meter.limit.resets_at or math.inf) > now
    )
    pays_overage = any(meter.role == "overage" and _has_funds(meter) for meter in meters)
    return _Account(report, meters, pays_overage)


def _has_funds(overage: Meter) -> bool:
    limit = overage.limit
    if limit.remaining is None:
        return limit.balance is None or limit.balance > 0
    return limit.remaining > 0 or (limit.balance or 0) > 0


def _gates(account: _Account, model_id: str) -> list[Meter]:
    meters = [
        meter
        for meter in account.meters
        if meter.role == "quota" and (meter.covers is None or meter.covers(model_id))
    ]
    return [meter for meter in meters if not meter.spare] or meters


def _is_billed(account: _Account, meter: Meter) -> bool:
    spent = meter.role == "quota" and meter.remaining == 0
    return spent and (meter.served_when_spent or account.pays_overage)


def _binding(account: _Account, gates: Iterable[Meter]) -> Quota | None:
    """Return the emptiest window; of spent ones, one that is not served; then the last to reset."""
    fetched_at = account.report.fetched_at
    quotas = (
        Quota(meter.remaining, meter.limit.resets_at, _is_billed(account, meter), fetched_at)
        for meter in gates
        if meter.remaining is not None
    )
    return min(quotas, key=_amount_left, default=None)


def _best(accounts: Sequence[Quota | None]) -> Quota | None:
    known = [quota for quota in accounts if quota]
    best = max(known, key=_amount_left, default=None)
    if best is None or best.remaining > 0:
        return best
    if None in accounts:
        # The account that reports nothing may well serve the request.
        return None
    resets = (quota.resets_at for quota in known if quota.resets_at)
    return attrs.evolve(best, resets_at=min(resets, default=None))


def _amount_left(quota: Quota) -> tuple[float, bool, float]:
    return quota.remaining, quota.overage, -(quota.resets_at or math.inf)


def _describe(provider: str, accounts: Sequence[_Account]) -> ProviderUsage:
    account = max(accounts, key=_health)
    limits = (meter.limit for meter in account.meters)
    balances = tuple(
        Balance(limit.label, limit.balance, limit.unit)
        for limit in limits
        if limit.remaining is None and limit.balance is not None
    )
    windows = tuple(_windows(account))
    return ProviderUsage(provider, len(accounts), windows, balances, account.report.fetched_at)


def _windows(account: _Account) -> Iterator[UsageWindow]:
    windows: dict[object, UsageWindow] = {}
    for index, meter in enumerate(account.meters):
        limit = meter.limit
        if window := _window(account, meter):
            windows.setdefault((limit.group, limit.window) if limit.group else index, window)
    seen: Counter[str] = Counter()
    for window in windows.values():
        seen[window.id] += 1
        count = seen[window.id]
        yield window if count == 1 else attrs.evolve(window, id=f"{window.id}#{count}")


def _window(account: _Account, meter: Meter) -> UsageWindow | None:
    limit = meter.limit
    is_overage = meter.role == "overage"
    unlimited = is_overage and limit.remaining is None and limit.balance is None
    remaining = 1.0 if unlimited else meter.remaining
    if remaining is None or (limit.remaining is None and not unlimited):
        return None
    return UsageWindow(
        limit.label,
        limit.window,
        remaining,
        limit.resets_at,
        _kind(meter),
        id=_RESET_IN_ID.sub("quota", limit.id) or limit.label or limit.window,
        duration=limit.duration,
        billed=_is_billed(account, meter),
        used=limit.used if is_overage else None,
        unit=limit.unit if is_overage else None,
        unlimited=unlimited,
    )


def _health(account: _Account) -> tuple[float, float, bool, float]:
    """Rank accounts by the windows that gate every model, then by all, then by what they pay."""
    gates = [meter for meter in account.meters if meter.role == "quota"]
    if all(meter.remaining is None and meter.limit.balance is None for meter in gates):
        return -1.0, -1.0, False, 0.0
    shared = _binding(account, (meter for meter in gates if _kind(meter) == "shared")) or Quota(1)
    overall = _binding(account, gates) or Quota(1)
    credit = sum(meter.limit.balance or 0.0 for meter in gates if meter.limit.remaining is None)
    return shared.remaining, overall.remaining, overall.overage, credit


def _kind(meter: Meter) -> Literal["shared", "scoped", "info", "overage"]:
    if meter.role != "quota":
        return "overage" if meter.role == "overage" else "info"
    # A window that leaves out only some models by name, as Codex's does, counts as shared.
    general = meter.covers is None or (meter.limit.shared and meter.covers(""))
    return "shared" if general and not meter.spare else "scoped"
