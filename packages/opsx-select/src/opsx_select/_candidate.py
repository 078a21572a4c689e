"""One model on offer, and the facts by which it is ranked."""

from contextlib import suppress
from decimal import Decimal
from math import inf
from numbers import Real
from sys import float_info, intern
from typing import Any, Literal, get_args

import attrs

from opsx_select._errors import InvalidInput, require_flag, require_one_of, wrong

Tier = Literal["tiny", "low", "mid", "high", "top"]
Billing = Literal["plan", "standard", "payg"]

TIERS: tuple[Tier, ...] = get_args(Tier)
BILLING_CLASSES: tuple[Billing, ...] = get_args(Billing)
LEVELS = {tier: level for level, tier in enumerate(TIERS)}

# A default for the required fields, so that leaving one out is an InvalidInput like any other.
_REQUIRED: Any = None
_LARGEST = float_info.max


@attrs.frozen(kw_only=True)
class Candidate:
    """A model that could be picked. Only `provider`, `id` and `tier` are required.

    Attributes:
        cost: Input plus output price per million tokens.
        remaining: The share of quota left, from 0 to 1. Unknown is eligible.
        score: A quality score, on one scale for all candidates.
        speed: Measured output tokens per second.
        vendor: Who made the model. Only a vendor's own models supersede each other.
        version: The numbers of its version, such as `(5, 3)`.
        vision: Whether it takes images.
        unusable: The reason, if it must never be picked.
        sentinel: Whether it is a provider's own router, whose price and score mean nothing.
        tier_fixed: Whether the user set its tier, which keeps it from being superseded.
        resets_at: When its quota returns, in seconds since the epoch.
        model: `provider/id`.
        level: The tier as a number, from 0 for tiny to 4 for top.
    """

    provider: str = _REQUIRED
    id: str = _REQUIRED
    tier: Tier = _REQUIRED
    cost: float = 0.0
    billing: Billing = "standard"
    remaining: float | None = None
    score: float | None = None
    speed: float | None = None
    vendor: str | None = None
    version: tuple[int, ...] = ()
    vision: bool = False
    unusable: str | None = None
    sentinel: bool = False
    tier_fixed: bool = False
    resets_at: float | None = None

    model: str = attrs.field(init=False, repr=False, eq=False)
    level: int = attrs.field(init=False, repr=False, eq=False)
    # The groups within which models displace each other, as keys that are quick to look up.
    _vendor_group: str = attrs.field(init=False, repr=False, eq=False)
    _tier_group: str = attrs.field(init=False, repr=False, eq=False)

    def __attrs_post_init__(self) -> None:
        try:
            self._check()
        except InvalidInput as error:
            if isinstance(self.provider, str) and isinstance(self.id, str):
                raise InvalidInput(f"{self.provider}/{self.id}: {error}") from None
            raise
        object.__setattr__(self, "model", f"{self.provider}/{self.id}")
        object.__setattr__(self, "level", LEVELS[self.tier])
        group = f"{self.provider}/{self.billing}"
        object.__setattr__(self, "_vendor_group", intern(f"{group}/{self.vendor}"))
        object.__setattr__(self, "_tier_group", intern(f"{group}/{self.tier}"))

    def __lt__(self, other: "Candidate") -> bool:
        """Order by name, then by content, so that even two entries for one model never tie."""
        if self.model != other.model:
            return (self.provider, self.id) < (other.provider, other.id)
        return repr(self) < repr(other)

    def _check(self) -> None:
        _require_text("provider", self.provider)
        _require_text("id", self.id)
        if "/" in self.provider:
            raise wrong("provider", "a name without '/'", self.provider)
        _require_text("tier", self.tier)
        require_one_of("tier", self.tier, TIERS)
        require_one_of("billing", self.billing, BILLING_CLASSES)
        self._check_number("cost", self.cost)
        if self.remaining is not None:
            self._check_number("remaining", self.remaining, most=1.0)
        for name in ("score", "speed", "resets_at"):
            if (number := getattr(self, name)) is not None:
                self._check_number(name, number)
        if self.vendor is not None:
            _require_text("vendor", self.vendor)
        if self.unusable is not None:
            _require_text("unusable", self.unusable)
        self._check_version(self.version)
        require_flag("vision", self.vision)
        require_flag("sentinel", self.sentinel)
        require_flag("tier_fixed", self.tier_fixed)

    def _check_number(self, name: str, value: object, most: float = _LARGEST) -> None:
        if type(value) is float and 0.0 <= value <= most:
            return
        number = inf
        if isinstance(value, int | Decimal | Real) and not isinstance(value, bool):
            with suppress(OverflowError, ValueError):
                number = float(value)
        if not 0.0 <= number <= most:
            expected = "a share from 0 to 1" if most == 1.0 else "a finite number, zero or more"
            raise wrong(name, expected, value)
        object.__setattr__(self, name, number)

    def _check_version(self, value: object) -> None:
        if not isinstance(value, tuple | list):
            raise wrong("version", "a list of whole numbers, such as [5, 3]", value)
        for part in value:
            if type(part) is not int or part < 0:
                raise wrong("each part of version", "a whole number, zero or more", part)
        object.__setattr__(self, "version", tuple(value))


def _require_text(name: str, value: object) -> None:
    if value is None:
        raise InvalidInput(f"{name} is missing")
    if not isinstance(value, str) or not value.strip():
        raise wrong(name, "a non-empty string", value)
