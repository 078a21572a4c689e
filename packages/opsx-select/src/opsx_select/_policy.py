"""What the user and the moment add to a selection."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal, get_args

import attrs

from opsx_select._errors import require_flag, require_one_of, wrong
from opsx_select._patterns import Selector

Preference = Literal["balanced", "cost", "quality"]
SpeedMode = Literal["off", "tie-break", "aggressive"]

PREFERENCES: tuple[Preference, ...] = get_args(Preference)

_NAME_SETS = ("excluded_providers", "unreachable", "collapsed", "at_ceiling")
_PATTERN_LISTS = ("model_allowlist", "selectors")


@attrs.frozen(kw_only=True)
class Policy:
    """Filters and preferences. The default narrows nothing. Names and patterns ignore case.

    Attributes:
        excluded_providers: Providers never to use.
        model_allowlist: If any are given, only models that match one of these `Globs`.
        provider_models: For each listed provider, only the models that match its patterns.
        unreachable: Providers, or single models as `provider/id`, that are failing.
        collapsed: Providers that give way to a regional twin on the same account.
        china: Leave out the GPT and Claude families.
        selectors: If any are given, only models that one of them names.
        at_ceiling: Providers at their concurrency ceiling, which count as one tier further off.
        payg_last_resort: Rank by billing class before anything else.
        quality_preference: How the keys after the billing class are arranged.
        speed_mode: Whether speed decides within a cost band, across bands, or not at all.
    """

    excluded_providers: Collection[str] = frozenset()
    model_allowlist: Collection[str] = ()
    provider_models: Mapping[str, Collection[str]] = attrs.field(factory=dict, hash=False)
    unreachable: Collection[str] = frozenset()
    collapsed: Collection[str] = frozenset()
    china: bool = False
    selectors: Collection[str] = ()
    at_ceiling: Collection[str] = frozenset()
    payg_last_resort: bool = True
    quality_preference: Preference = "balanced"
    speed_mode: SpeedMode = "tie-break"

    def __attrs_post_init__(self) -> None:
        for name in _NAME_SETS:
            names = frozenset(map(str.casefold, _strings(name, getattr(self, name))))
            object.__setattr__(self, name, names)
        for name in _PATTERN_LISTS:
            object.__setattr__(self, name, _strings(name, getattr(self, name)))
        object.__setattr__(self, "provider_models", _by_provider(self.provider_models))
        require_flag("china", self.china)
        require_flag("payg_last_resort", self.payg_last_resort)
        require_one_of("quality_preference", self.quality_preference, PREFERENCES)
        require_one_of("speed_mode", self.speed_mode, get_args(SpeedMode))
        Selector(self.selectors)  # A syntax error should surface here, not in a later selection.


def _strings(name: str, value: object) -> tuple[str, ...]:
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        raise wrong(name, "a list of strings", value)
    strings = tuple(value)
    for string in strings:
        if not isinstance(string, str) or not string.strip():
            raise wrong(f"each entry of {name}", "a non-empty string", string)
    return strings


def _by_provider(value: object) -> dict[str, tuple[str, ...]]:
    if not isinstance(value, Mapping):
        raise wrong("provider_models", "a mapping from provider to patterns", value)
    merged: dict[str, tuple[str, ...]] = {}
    for provider in _strings("provider_models", list(value)):
        if patterns := _strings(f"provider_models.{provider}", value[provider]):
            merged[provider.casefold()] = merged.get(provider.casefold(), ()) + patterns
    return merged
