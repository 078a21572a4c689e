"""What a main session shares with all the subagents under it."""

import math
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

import attrs

from opsx_catalog import Billing, Quota, RatedModel, billing_class
from opsx_host.ledger import project_id
from opsx_host.paths import Paths
from opsx_host.picking import AvailableModels, OutageFile, Picker, Selection, Settings, Steering
from opsx_host.session._process import Process
from opsx_host.session.effects import Effects, Notify, Remember, ShowStatus, ShowWidget
from opsx_host.session.events import Facts, Memory
from opsx_host.workflow import Workspace
from opsx_render import Notice, Voice
from opsx_routing import Band, Difficulty

# omp keeps a report for five minutes, and for a day if no newer one can be had.
_FRESH_SECONDS = 15 * 60


@attrs.define(slots=False)
class Desk:
    """One main session's configuration, routing state and screen."""

    process: Process
    paths: Paths
    memory: Memory
    #: The selection whose roles are written into omp, if any is.
    applied: Selection | None = None
    #: The newest prompt's difficulty, and whether the main session is stalled.
    difficulty: Difficulty | None = None
    stalled: bool = False
    #: For the continuity guard: each seat's model, and the band at which it was picked.
    incumbents: dict[str, tuple[str, Band | None]] = attrs.field(factory=dict)
    _kept: tuple[Facts, float, AvailableModels] | None = None
    _told: set[Hashable] = attrs.field(factory=set)
    _shown: dict[str, object] = attrs.field(factory=dict)

    @cached_property
    def settings(self) -> Settings:
        """The configuration, read once the host has named its providers."""
        return Settings.load(self.paths, {model.provider for model in self.process.models})

    @property
    def voice(self) -> Voice:
        """The session's language and the host's symbols."""
        return Voice(self.settings.language, self.process.facts.symbols)

    @cached_property
    def workspace(self) -> Workspace:
        """The project's ledger and changes."""
        cwd, store = self.paths.cwd, self.process.store(self.paths)
        return Workspace(
            store, project_id(cwd), cwd, self.settings.config, self.voice, self.process.clock
        )

    @property
    def outages(self) -> OutageFile:
        """What failed requests have taught."""
        return self.process.outages(self.paths)

    @property
    def has_plan(self) -> bool:
        """Whether any of the user's providers is a plan."""
        return any(rated.billing == "plan" for rated in self._available.rated.values())

    def provider_billing(self, model: str) -> Billing:
        """Say how the provider of a `provider/id` bills while it has quota."""
        return billing_class(model.partition("/")[0], self._available.rules)

    @cached_property
    def machine(self) -> str:
        """This machine's name in the ledger."""
        return self.workspace.store.quota.machine

    def billing(self, model: str) -> Billing:
        """Say how a call to a `provider/id` is billed, if it is answered now."""
        billing, quota = self.provider_billing(model), self._quota(model)
        if billing != "plan" or not quota or quota.remaining > 0:
            return billing
        age = self.process.clock() - quota.fetched_at if quota.fetched_at else 0
        return "payg" if quota.overage or age < _FRESH_SECONDS else billing

    def is_spent(self, model: str) -> bool | None:
        """Say whether a report shows a model's window spent, or `None` if there is no report."""
        quota = self._quota(model)
        return quota.remaining == 0 if quota else None

    def has_overage(self, model: str) -> bool:
        """Say whether a model's window is spent, and its provider serves it for money."""
        quota = self._quota(model)
        return bool(quota and quota.overage)

    def is_healthy_plan(self, model: str) -> bool:
        """Say whether a plan covers a model, has quota for it, and is not failing."""
        if self.provider_billing(model) != "plan" or self.is_spent(model):
            return False
        return not self.outages.read().of(model, self.process.clock())

    def rated(self, model: str) -> RatedModel | None:
        """Return what the catalogue knows about a `provider/id`."""
        return self._available.rated.get(model)

    def picker(self, held: Mapping[str, str] | None = None) -> Picker:
        """Return a picker for this moment, under the session's constraint and band."""
        band = self.memory.band if self.settings.config.difficulty_routing.enabled else None
        steering = Steering(band, self.stalled, held or {})
        available = AvailableModels(self.settings, self.process.conditions(self.settings, steering))
        return Picker(available, self.memory.constraint)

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

    @property
    def _available(self) -> AvailableModels:
        """A market for the questions of each request. It stands until the facts or quotas move."""
        facts, now = self.process.facts, self.process.clock()
        if not self._kept or self._kept[0] is not facts or now >= self._kept[1]:
            resets = (limit.resets_at for report in facts.usage for limit in report.limits)
            until = min((at for at in resets if at and at > now), default=math.inf)
            conditions = self.process.conditions(self.settings, Steering())
            self._kept = (facts, until, AvailableModels(self.settings, conditions))
        return self._kept[2]

    def _quota(self, model: str) -> Quota | None:
        provider, _, id = model.partition("/")
        return self._available.quotas.of(provider, id)
