"""What every session of one omp process shares."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import attrs

from opsx_catalog import HostModel, SpeedReader, UsageReport
from opsx_host.ledger import Store
from opsx_host.paths import Paths
from opsx_host.picking import Conditions, OutageFile, Settings, Steering
from opsx_host.session.effects import Effect
from opsx_host.session.events import Facts
from opsx_host.workflow import WriteGuard
from opsx_render import Notice

#: Opens the ledger, given whom to tell when it is in trouble.
OpenStore = Callable[[Paths, Callable[[Notice], None]], Store]


@attrs.define
class HostState:
    """omp's facts, what has been learnt about providers, and the ledger."""

    clock: Callable[[], float]
    open_store: OpenStore
    #: Lists the model of each subagent that is at work.
    models_at_work: Callable[[], Iterable[str]]
    #: The answer so far to the event that is being handled.
    effects: list[Effect] = attrs.field(factory=list)
    facts: Facts = attrs.field(factory=Facts)
    models: tuple[HostModel, ...] = ()
    guard: WriteGuard = attrs.field(factory=WriteGuard)
    #: The seats that were last said to be on metered billing.
    metered: frozenset[str] = frozenset()
    #: The usage reports that were last compared with the ledger's readings.
    recorded_usage: tuple[UsageReport, ...] = ()
    #: Whether each model that omp lists with no cache price has ever read its cache.
    cache_readers: dict[str, bool] = attrs.field(factory=dict)
    #: The ledger's warnings, until a session shows them.
    ledger_warnings: list[Notice] = attrs.field(factory=list)
    speeds: dict[Path, SpeedReader] = attrs.field(factory=dict)
    _store: Store | None = None
    _outages: OutageFile | None = None

    def store(self, paths: Paths) -> Store:
        """Return the ledger."""
        if self._store is None:
            self._store = self.open_store(paths, self.ledger_warnings.append)
        return self._store

    def outages(self, paths: Paths) -> OutageFile:
        """Return what failed requests have taught."""
        if self._outages is None:
            self._outages = OutageFile(paths.outages)
        return self._outages

    def close(self) -> None:
        """Close the ledger."""
        if self._store:
            self._store.close()

    def conditions(self, settings: Settings, steering: Steering) -> Conditions:
        """Gather what a selection made now depends on."""
        facts, speed = self.facts, settings.config.speed_aware
        database = settings.paths.agent_db
        reader = self.speeds.setdefault(database, SpeedReader(database, self.clock))
        return Conditions(
            models=self.models,
            now=self.clock(),
            reports=facts.usage,
            oauth=facts.oauth,
            same_keys=facts.same_keys,
            speeds=reader.read(speed.min_samples) if speed.enabled else {},
            outages=self.outages(settings.paths).read(),
            running=Counter(model.partition("/")[0] for model in self.models_at_work()),
            role_ids=facts.setup.role_ids,
            roles=facts.setup.roles,
            foreign_roles=facts.setup.foreign_roles,
            steering=steering,
        )
