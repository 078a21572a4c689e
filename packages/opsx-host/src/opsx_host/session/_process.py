"""What every session of one omp process shares."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from opsx_catalog import HostModel, SpeedReader, UsageReport
from opsx_host.ledger import Store
from opsx_host.paths import Paths
from opsx_host.picking import Conditions, OutageFile, Settings, Steering
from opsx_host.session.events import Facts
from opsx_render import Notice

if TYPE_CHECKING:
    from opsx_host.session._thread import Thread

#: Opens the ledger, given whom to tell when it is in trouble.
OpenStore = Callable[[Paths, Callable[[Notice], None]], Store]


@attrs.define
class Process:
    """The host's facts, what has been learnt about providers, and the ledger."""

    clock: Callable[[], float]
    open_store: OpenStore
    facts: Facts = attrs.field(factory=Facts)
    models: tuple[HostModel, ...] = ()
    threads: dict[str, "Thread"] = attrs.field(factory=dict)
    #: The seats that were last said to be on metered billing.
    metered: frozenset[str] = frozenset()
    #: The usage reports that were last compared with the ledger's readings.
    recorded_usage: tuple[UsageReport, ...] = ()
    #: Whether each model that omp lists with no cache price has ever read its cache.
    cache_readers: dict[str, bool] = attrs.field(factory=dict)
    #: What the ledger has to say, until a session shows it.
    troubles: list[Notice] = attrs.field(factory=list)
    _store: Store | None = None
    _outages: OutageFile | None = None
    _speeds: dict[Path, SpeedReader] = attrs.field(factory=dict)

    def store(self, paths: Paths) -> Store:
        """Return the ledger."""
        if self._store is None:
            self._store = self.open_store(paths, self.troubles.append)
        return self._store

    def outages(self, paths: Paths) -> OutageFile:
        """Return what failed requests have taught."""
        if self._outages is None:
            self._outages = OutageFile(paths.outages)
        return self._outages

    def close(self) -> None:
        """Let go of the ledger."""
        if self._store:
            self._store.close()

    @property
    def damaged(self) -> list[Path]:
        """The databases of speeds that were found corrupt."""
        return [path for path, reader in self._speeds.items() if reader.damaged]

    def conditions(self, settings: Settings, steering: Steering) -> Conditions:
        """Gather what a selection made now depends on."""
        facts, now, speed = self.facts, self.clock(), settings.config.speed_aware
        database = settings.paths.agent_db
        reader = self._speeds.setdefault(database, SpeedReader(database, self.clock))
        running = (t.model for t in self.threads.values() if t.running and t.model and t.parent)
        return Conditions(
            models=self.models,
            now=now,
            reports=facts.usage,
            oauth=facts.oauth,
            same_keys=facts.same_keys,
            speeds=reader.read(speed.min_samples) if speed.enabled else {},
            outages=self.outages(settings.paths).read(),
            running=Counter(model.partition("/")[0] for model in running),
            role_ids=facts.setup.role_ids,
            roles=facts.setup.roles,
            foreign_roles=facts.setup.foreign_roles,
            steering=steering,
        )
