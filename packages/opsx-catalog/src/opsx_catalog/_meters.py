"""Which models a reported limit gates, if any."""

import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from ._data import read_table
from ._names import parse_name, words
from ._usage import Limit

Role = Literal["quota", "info", "overage", "ignored"]
_Covers = Callable[[str], bool]


class Meter(NamedTuple):
    """A limit and what it means."""

    limit: Limit
    role: Role
    covers: _Covers | None
    """Whether it gates a lower-case model id; None if it gates every model."""
    spare: bool = False


class _Quirk(NamedTuple):
    id: str
    window: str
    role: Role
    models: str | None
    except_models: str | None
    spare: bool


_QUIRKS: Mapping[str, tuple[_Quirk, ...]] = {
    provider: tuple(
        _Quirk(
            entry["id"],
            entry.get("window", ".*"),
            entry.get("role", "quota"),
            entry.get("models"),
            entry.get("except"),
            entry.get("spare", False),
        )
        for entry in entries
    )
    for provider, entries in read_table("meters").items()
}


def interpret(provider: str, limit: Limit) -> Meter:
    """Read a limit by its provider's quirks, or else by its scope."""
    for quirk in _QUIRKS.get(provider, ()):
        if re.fullmatch(quirk.id, limit.id) and re.fullmatch(quirk.window, limit.window):
            return Meter(limit, quirk.role, _by_quirk(quirk), quirk.spare)
    if limit.model:
        return Meter(limit, "quota", _by_model(limit.model.lower()))
    if limit.tier and not limit.shared:
        return Meter(limit, "quota", _by_family(limit.tier))
    return Meter(limit, "quota", None)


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
