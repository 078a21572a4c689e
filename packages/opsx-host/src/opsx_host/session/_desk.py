"""What a main session shares with all the subagents under it."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

import attrs

from opsx_catalog import Billing, RatedModel, billing_class
from opsx_host.ledger import project_id
from opsx_host.picking import Market, Picker, Selection, Setup, Steering
from opsx_host.places import Places
from opsx_host.session._process import Process
from opsx_host.session.effects import Effects, Notify, Remember, ShowStatus, ShowWidget
from opsx_host.session.events import Memory
from opsx_host.workflow import Bench
from opsx_render import Notice, Voice
from opsx_routing import Band, Difficulty


@attrs.define(slots=False)
class Desk:
    """One main session's configuration, routing state and screen."""

    process: Process
    places: Places
    memory: Memory
    #: The selection whose roles are written into omp, if any is.
    applied: Selection | None = None
    #: The newest prompt's difficulty, and whether the main session is stalled.
    difficulty: Difficulty | None = None
    stalled: bool = False
    #: For the continuity guard: each seat's model, and the band at which it was picked.
    incumbents: dict[str, tuple[str, Band | None]] = attrs.field(factory=dict)
    _told: set[Hashable] = attrs.field(factory=set)
    _shown: dict[str, object] = attrs.field(factory=dict)

    @cached_property
    def setup(self) -> Setup:
        """The configuration, read once the host has named its providers."""
        return Setup.load(self.places, {model.provider for model in self.process.models})

    @property
    def voice(self) -> Voice:
        """The session's language and the host's symbols."""
        return Voice(self.setup.language, self.process.facts.symbols)

    @cached_property
    def bench(self) -> Bench:
        """The project's ledger and changes."""
        cwd, store = self.places.cwd, self.process.store(self.places)
        return Bench(store, project_id(cwd), cwd, self.setup.config, self.voice, self.process.clock)

    def billing(self, model: str) -> Billing:
        """Say how a provider, or a `provider/id`, bills."""
        return billing_class(model.partition("/")[0], self.setup.rules(self.process.facts.oauth))

    def rated(self, model: str) -> RatedModel | None:
        """Return what the catalogue knows about a `provider/id`."""
        rated = self.setup.rate(self.process.models, self.process.facts.oauth)
        return next((entry for entry in rated if entry.model.selector == model), None)

    def picker(self, held: Mapping[str, str] | None = None) -> Picker:
        """Return a picker for this moment, under the session's constraint and band."""
        band = self.memory.band if self.setup.config.difficulty_routing.enabled else None
        steering = Steering(band, self.stalled, held or {})
        market = Market(self.setup, self.process.conditions(self.setup, steering))
        return Picker(market, self.memory.constraint)

    def remember(self, **changes: Any) -> Effects:
        """Change fields of what the session keeps."""
        memory = attrs.evolve(self.memory, **changes)
        if memory != self.memory:
            self.memory = memory
            yield Remember(memory)

    def warn(self, notice: Notice | str) -> Effects:
        """Show a warning."""
        yield Notify(self.voice.say("picking.warning", text=notice), "warning")

    def warn_once(self, notice: Notice | str, about: Hashable = None) -> Effects:
        """Show a warning, unless this session has seen it, or one `about` the same thing."""
        for warning in self.warn(notice):
            if (about or warning) not in self._told:
                self._told.add(about or warning)
                yield warning

    def show(self, effect: ShowWidget | ShowStatus) -> Effects:
        """Redraw part of the screen, if it has changed."""
        if self._shown.get(effect.key) != effect:
            self._shown[effect.key] = effect
            yield effect
