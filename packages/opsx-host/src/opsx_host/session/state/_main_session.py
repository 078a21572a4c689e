"""What a main session shares with all the subagents under it."""

from collections.abc import Hashable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import attrs

from opsx_config import Config
from opsx_host.ledger import LedgerError, project_id
from opsx_host.paths import Paths
from opsx_host.picking import (
    AvailableModels,
    OutageFile,
    Pick,
    Picker,
    Selection,
    Settings,
    Steering,
)
from opsx_host.session.effects import Effect, Notify, Remember, ShowStatus, ShowWidget
from opsx_host.session.events import Facts, Memory
from opsx_host.session.state._host import HostState
from opsx_host.workflow import Trouble, Workspace
from opsx_render import Notice, Voice
from opsx_routing import Band, Difficulty, may_switch
from opsx_routing.ladder import Record


@attrs.define(slots=False)
class MainSession:
    """One main session's configuration, routing state and screen."""

    host: HostState
    paths: Paths
    memory: Memory
    #: The selection whose roles are written into omp, if any is.
    applied: Selection | None = None
    #: The newest prompt's difficulty, and whether the main session is stalled.
    difficulty: Difficulty | None = None
    stalled: bool = False
    #: Whether opsx itself has dispatched the agent at work, and what has gone wrong for that one.
    driven: bool = False
    trouble: Trouble | None = None
    #: For the continuity guard: each seat's model, and the band at which it was picked.
    _incumbents: dict[str, tuple[str, Band | None]] = attrs.field(factory=dict)
    _models: tuple[Facts, AvailableModels] | None = None
    _records: Mapping[str, Record] = attrs.field(factory=dict)
    _told: set[Hashable] = attrs.field(factory=set)
    _shown: dict[str, object] = attrs.field(factory=dict)

    @cached_property
    def settings(self) -> Settings:
        """The configuration and the scores, read once omp has named its providers."""
        settings = Settings.load(self.paths, {model.provider for model in self.host.models})
        if self.memory.unattended:
            settings.leave_unattended(self.memory.unattended)
        return settings

    def leave_unattended(self, when_plans_run_out: Literal["pay", "wait"]) -> None:
        """Make this a session of `opsx run`, in which only the agents make requests."""
        self.remember(unattended=when_plans_run_out)
        self.settings.leave_unattended(when_plans_run_out)
        self._models = None

    def note_trouble(self, trouble: Trouble | None) -> None:
        """Keep, for a dispatch of opsx's own, why it may come to no report."""
        if self.driven:
            self.trouble = trouble

    @property
    def config(self) -> Config:
        """The effective configuration."""
        return self.settings.config

    @property
    def voice(self) -> Voice:
        """The session's language and omp's symbols."""
        return Voice(self.settings.language, self.host.facts.symbols)

    @cached_property
    def workspace(self) -> Workspace:
        """The project's ledger and changes."""
        cwd, store = self.paths.cwd, self.host.store(self.paths)
        unreadable, clock = self.settings.loaded.checks_unreadable, self.host.clock
        return Workspace(store, project_id(cwd), cwd, self.config, self.voice, clock, unreadable)

    @property
    def outages(self) -> OutageFile:
        """What failed requests have taught."""
        return self.host.outages(self.paths)

    @property
    def models(self) -> AvailableModels:
        """The models, for the questions of each request. They are kept until something moves."""
        host = self.host
        if self._models:
            facts, models = self._models
            same = facts is host.facts and models.conditions.outages == self.outages.read()
            if same and host.clock() < models.valid_until:
                return models
        models = AvailableModels(self.settings, host.conditions(self.settings, Steering()))
        self._models = (host.facts, models)
        return models

    def picker(self, *, guarded: bool = False) -> Picker:
        """Return a picker for this moment. If `guarded`, the continuity guard may hold models."""
        band = self.memory.band if self.config.difficulty_routing.enabled else None
        steering = Steering(band, self.stalled, self._held() if guarded else {})
        conditions = self.host.conditions(self.settings, steering)
        models = AvailableModels(self.settings, attrs.evolve(conditions, records=self._records))
        return Picker(models, self.memory.constraint)

    def learn(self) -> None:
        """Read the coders' records. Those last read serve while the ledger is away."""
        from opsx_host.reports.records import coder_records

        with suppress(LedgerError):
            records = coder_records(self.workspace.store)
            if not self.workspace.store.in_outage:
                self._records = records

    def note_picks(self, picks: Mapping[str, Pick]) -> None:
        """Tell the continuity guard of picks, but for escalations, which end with their cause."""
        for seat, pick in picks.items():
            if all(cause.kind == "band" for cause in pick.causes):
                self._incumbents[seat] = (pick.model, self.memory.band)

    def emit(self, effect: Effect) -> None:
        """Ask something of omp, in answer to the event that is being handled."""
        self.host.effects.append(effect)

    def remember(self, **changes: Any) -> None:
        """Change fields of what the session keeps."""
        memory = attrs.evolve(self.memory, **changes)
        if memory != self.memory:
            self.memory = memory
            self.emit(Remember(memory))

    def say(self, key: str, /, **fields: object) -> None:
        """Show a message."""
        self.emit(Notify(self.voice.say(key, **fields)))

    def warn(self, notice: Notice | str) -> None:
        """Show a warning."""
        self.emit(Notify(self.voice.say("picking.warning", text=notice), "warning"))

    def warn_once(self, notice: Notice | str, about: Hashable = None) -> None:
        """Show a warning, unless this session has seen it, or one `about` the same thing."""
        about = about or self.voice.say("picking.warning", text=notice)
        if about not in self._told:
            self._told.add(about)
            self.warn(notice)

    def show(self, effect: ShowWidget | ShowStatus) -> None:
        """Redraw part of the screen, if it has changed."""
        if self._shown.get(effect.key) != effect:
            self._shown[effect.key] = effect
            self.emit(effect)

    def _held(self) -> dict[str, str]:
        guard = self.config.continuity_guard
        # The picker sees to stalls and to models that are gone.
        return {
            seat: model
            for seat, (model, band) in self._incumbents.items()
            if guard.enabled
            and not may_switch(
                incumbent_band=band,
                difficulty=self.difficulty,
                weight=guard.weight,
                stalled=False,
                incumbent_available=True,
            )
        }
