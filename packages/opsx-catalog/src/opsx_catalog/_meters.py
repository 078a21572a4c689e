"""Which models a reported limit gates, if any, and what happens when it is full."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from ._data import read_table
from ._names import parse_name, words
from ._usage import Limit, UsageReport

Role = Literal["quota", "info", "overage", "ignored"]
_Covers = Callable[[str], bool]

# A window that is full but served at no charge ranks as nearly spent.
_NEARLY_SPENT = 0.01


class Meter(NamedTuple):
    """A limit and what it means."""

    limit: Limit
    role: Role
    covers: _Covers | None
    """Whether it gates a lower-case model id; None if it gates every model."""
    spare: bool
    remaining: float | None
    """The share left, from 0 to 1; None if the meter gates nothing."""
    served_when_spent: bool
    """The provider goes on for a charge, whatever the account's overage meters say."""


class _Quirk(NamedTuple):
    reporter: str = ""
    id: str = ""
    window: str = ".*"
    beside: str | None = None
    role: Role = "quota"
    models: str | None = None
    except_models: str | None = None
    spare: bool = False
    when_full: Literal["by_status", "free", "billed", "top_ups"] = "by_status"


class _Inclusion(NamedTuple):
    reports: str
    models: str
    window: str


_TABLE = read_table("meters")
_QUIRKS = tuple(
    _Quirk(reporter, **entry) for reporter, entries in _TABLE["quirks"].items() for entry in entries
)
_INCLUSIONS = tuple(_Inclusion(**entry) for entry in _TABLE["included_only_with"])
_NO_QUIRK = _Quirk()


def interpret(report: UsageReport) -> Iterator[Meter]:
    """Read each limit by its reporter's quirks, or else by its scope."""
    ids = {limit.id for limit in report.limits}
    quirks = [
        quirk
        for quirk in _QUIRKS
        if quirk.beside is None or quirk.beside in ids or quirk.reporter == report.provider
    ]
    for limit in report.limits:
        quirk = next((quirk for quirk in quirks if _matches(quirk, limit)), _NO_QUIRK)
        covers = _by_scope(limit) if quirk is _NO_QUIRK else _by_quirk(quirk)
        remaining = _remaining(limit, quirk)
        yield Meter(limit, quirk.role, covers, quirk.spare, remaining, _served(limit, quirk))


def may_leave_out(report: UsageReport, model_id: str) -> bool:
    """Say whether a report lacks the window that a plan has when it includes this model."""
    ids = [limit.id for limit in report.limits]
    return any(
        re.search(rule.models, model_id)
        and rule.window not in ids
        and any(re.fullmatch(rule.reports, limit_id) for limit_id in ids)
        for rule in _INCLUSIONS
    )


def _matches(quirk: _Quirk, limit: Limit) -> bool:
    return bool(re.fullmatch(quirk.id, limit.id) and re.fullmatch(quirk.window, limit.window))


def _remaining(limit: Limit, quirk: _Quirk) -> float | None:
    if limit.status == "unknown":
        return None
    if limit.remaining is None:
        return 0.0 if limit.balance is not None and limit.balance <= 0 else None
    if limit.remaining == 0 and quirk.when_full == "free" and limit.status != "exhausted":
        return _NEARLY_SPENT
    return limit.remaining


def _served(limit: Limit, quirk: _Quirk) -> bool:
    if quirk.when_full == "top_ups":
        return (limit.balance or 0) > 0
    return quirk.when_full == "billed" or limit.status in ("ok", "warning")


def _by_scope(limit: Limit) -> _Covers | None:
    if limit.model:
        return _by_model(limit.model.lower())
    if limit.tier and not limit.shared:
        return _by_family(limit.tier)
    return None


def _by_quirk(quirk: _Quirk) -> _Covers | None:
    if quirk.models:
        included = re.compile(quirk.models)
        return lambda model_id: included.search(model_id) is not None
    if quirk.except_models:
        excluded = re.compile(quirk.except_models)
        return lambda model_id: excluded.search(model_id) is None
    return None


def _by_model(scope: str) -> _Covers:
    if scope.endswith("*"):
        return lambda model_id: model_id.startswith(scope[:-1])
    if " " in scope:
        # Copilot's billing reports name models as its users see them.
        key = parse_name(scope).key
        return lambda model_id: parse_name(model_id).key == key
    # Not by key: a fast variant can have a meter of its own.
    wanted = _released(scope)
    return lambda model_id: _released(model_id) == wanted


def _released(model_id: str) -> str:
    return model_id.removesuffix("-preview").replace(".", "-")


def _by_family(tier: str) -> _Covers:
    run = f"-{'-'.join(words(tier))}-"
    return lambda model_id: run in f"-{'-'.join(words(model_id))}-"
