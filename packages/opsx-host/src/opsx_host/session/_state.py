"""What the sidecar knows: about the omp process, about a main session, and about each thread."""

from collections import Counter
from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path

import attrs

from opsx_catalog import HostModel, SpeedReader
from opsx_host.picking import Conditions, Market, Pick, Picker, Selection, Setup
from opsx_host.places import Places
from opsx_host.session.effects import Effects, Notify, Remember, ShowWidget
from opsx_host.session.events import Facts, Memory
from opsx_render import Notice, Voice
from opsx_routing import Outages


@attrs.define
class Process:
    """Shared by every session of one omp process."""

    clock: Callable[[], float]
    facts: Facts = attrs.field(factory=Facts)
    models: tuple[HostModel, ...] = ()
    outages: Outages = attrs.field(factory=Outages)
    threads: dict[str, "Thread"] = attrs.field(factory=dict)
    #: The seats that were last said to be on metered billing.
    metered: frozenset[str] = frozenset()
    _speeds: dict[Path, SpeedReader] = attrs.field(factory=dict)

    def conditions(self, setup: Setup) -> Conditions:
        """Gather what a selection made now depends on."""
        facts, now, speed = self.facts, self.clock(), setup.config.speed_aware
        database = setup.places.agent_db
        reader = self._speeds.setdefault(database, SpeedReader(database, self.clock))
        running = (t.model for t in self.threads.values() if t.running and t.model and t.parent)
        return Conditions(
            models=self.models,
            now=now,
            reports=facts.usage,
            oauth=facts.oauth,
            same_keys=facts.same_keys,
            speeds=reader.read(speed.min_samples) if speed.enabled else {},
            unreachable=self.outages.unreachable(now),
            running=Counter(model.partition("/")[0] for model in running),
            role_ids=facts.setup.role_ids,
            roles=facts.setup.roles,
            foreign_roles=facts.setup.foreign_roles,
        )


@attrs.define(slots=False)
class Desk:
    """Shared by a main session and all the subagents under it."""

    process: Process
    places: Places
    memory: Memory
    #: The selection whose roles are written into omp, if any is.
    applied: Selection | None = None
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

    def picker(self) -> Picker:
        """Return a picker for this moment, under the session's constraint."""
        market = Market(self.setup, self.process.conditions(self.setup))
        return Picker(market, self.memory.constraint)

    def remember(self, memory: Memory) -> Effects:
        """Change what the session keeps."""
        if memory != self.memory:
            self.memory = memory
            yield Remember(memory)

    def warn(self, notice: Notice) -> Effects:
        """Show a warning."""
        yield Notify(self.voice.say("picking.warning", text=notice), "warning")

    def warn_once(self, notice: Notice, about: Hashable = None) -> Effects:
        """Show a warning, unless this session has seen it, or one `about` the same thing."""
        if (about or notice) not in self._told:
            self._told.add(about or notice)
            yield from self.warn(notice)

    def show(self, effect: ShowWidget) -> Effects:
        """Redraw part of the screen, if it has changed."""
        if self._shown.get(effect.key) != effect:
            self._shown[effect.key] = effect
            yield effect


@attrs.define
class Thread:
    """One agent run: a main session, or a subagent."""

    id: str
    desk: Desk
    parent: "Thread | None" = None
    agent: str | None = None
    card: str = ""
    model: str | None = None
    #: What opsx put it on.
    pick: Pick | None = None
    running: bool = False
    #: Whether its last request failed.
    failed: bool = False

    @property
    def name(self) -> str:
        """The agent's name, or `main`."""
        return self.agent or "main"
