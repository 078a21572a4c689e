"""What a pick is."""

from typing import Literal

import attrs

from opsx_routing import Effort
from opsx_select import Candidate


@attrs.frozen
class Option:
    """A model, at an effort that it supports."""

    candidate: Candidate
    effort: Effort | None

    @property
    def model(self) -> str:
        """`provider/id`."""
        return self.candidate.model

    @property
    def spec(self) -> str:
        """The model and effort, as omp's settings spell them."""
        return f"{self.model}:{self.effort}" if self.effort else self.model


@attrs.frozen
class Cause:
    """Something that moved a pick: a difficulty band, the continuity guard, or steps up."""

    kind: Literal["band", "guard", "cascade", "stall"]
    value: str | int

    def __str__(self) -> str:
        sign = "+" if isinstance(self.value, int) else "="
        return f"{self.kind}{sign}{self.value}"


@attrs.frozen
class Pick(Option):
    """The chosen option, why it was chosen, and where to turn if it fails."""

    reason: str
    source: Literal["auto", "pinned", "alias"]
    fallbacks: tuple[Option, ...] = ()
    #: What routing did to it. The reason ends with these.
    causes: tuple[Cause, ...] = ()
    #: If no plan can take the work now and the user would rather wait: the models to wait for.
    awaited: tuple[str, ...] = ()

    @property
    def options(self) -> tuple[Option, ...]:
        """Itself, then its runners-up."""
        return (self, *self.fallbacks)

    def offers(self, model: str | None) -> bool:
        """Say whether a model is the pick or one of its runners-up."""
        return any(option.model == model for option in self.options)
