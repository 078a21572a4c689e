"""What stays fixed for a session: the configuration and the scores."""

import os
from collections.abc import Collection, Iterable
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

import attrs

import opsx_catalog as catalog
import opsx_config
from opsx_catalog.estimates import Measurements, bundled_measurements
from opsx_host.paths import Paths
from opsx_render import Language, Notice, language_of
from opsx_select import Candidate, Globs


@attrs.define
class Settings:
    """Read once, when a session or a command starts."""

    paths: Paths
    loaded: opsx_config.Loaded
    #: The configuration as it would be without the project's files.
    global_config: opsx_config.Config
    snapshot: catalog.Snapshot
    snapshot_problem: Notice | None = None
    measurements: Measurements = attrs.field(factory=bundled_measurements)
    #: The share of each quota window to leave unused.
    reserve: float = 0
    _rated: tuple[object, tuple[catalog.RatedModel, ...]] = attrs.field(
        init=False, default=(None, ())
    )
    #: The rated models by name, as candidates with no quota or speed. It is filled on first use.
    plain_candidates: dict[str, Candidate] = attrs.field(init=False, factory=dict)

    @classmethod
    def load(cls, paths: Paths, providers: Collection[str] = ()) -> "Settings":
        """Read the files. `providers` are the host's ids, which `opsx.yml` may spell loosely."""
        spelling = partial(catalog.provider_id, known=providers)
        loaded = opsx_config.load(paths.config_layers, provider_id=spelling)
        settings = cls(paths, loaded, loaded.config, catalog.bundled_snapshot())
        if settings.project_files:
            alone = opsx_config.load([paths.global_config], provider_id=spelling)
            settings.global_config = alone.config
        if paths.snapshot.exists():
            try:
                stored = catalog.load_snapshot(paths.snapshot)
                # An upgrade of opsx may bring scores that are newer than the stored ones.
                settings.snapshot = max(
                    stored, settings.snapshot, key=lambda snapshot: snapshot.date
                )
            except catalog.CatalogError as error:
                settings.snapshot_problem = Notice("picking.bad_snapshot", error=error)
        return settings

    @property
    def config(self) -> opsx_config.Config:
        """The effective configuration."""
        return self.loaded.config

    @property
    def project_files(self) -> list[Path]:
        """The project's layers that exist."""
        return [path for path in self.loaded.files if path != self.paths.global_config]

    @property
    def language(self) -> Language:
        """The configured language, else the locale's."""
        return self.config.language or language_of(os.environ)

    def leave_unattended(self, when_plans_run_out: Literal["pay", "wait"]) -> None:
        """Apply the rules of `opsx run`: its own choice about paying, and the reserve."""
        config = attrs.evolve(self.config, when_plans_run_out=when_plans_run_out)
        self.loaded = attrs.evolve(self.loaded, config=config)
        self.reserve = config.run.reserve

    def update_scores(self, catalogue: Collection[catalog.HostModel], today: date) -> None:
        """Rebuild the scores from the host's whole catalogue, and store them."""
        snapshot = catalog.build_snapshot(catalogue, today, "the running omp's catalogue")
        catalog.dump_snapshot(snapshot, self.paths.snapshot)
        self.snapshot, self.snapshot_problem = snapshot, None
        self._rated = (None, ())

    def rate(
        self, models: tuple[catalog.HostModel, ...], rules: catalog.Rules
    ) -> tuple[catalog.RatedModel, ...]:
        """Rate the host's models. The result is kept until they change."""
        key = (models, rules.oauth_providers, rules.reporting_providers)
        if self._rated[0] != key:
            self._rated = (key, catalog.rate(models, self.snapshot, rules))
            self.plain_candidates = {}
        return self._rated[1]

    def rules(
        self,
        oauth: frozenset[str],
        reports: Iterable[catalog.UsageReport],
        config: opsx_config.Config | None = None,
    ) -> catalog.Rules:
        """Translate a configuration, by default the effective one, for the catalogue."""
        config = config or self.config
        patterns = Globs(rule.pattern for rule in config.tiers)

        def user_tier(provider: str, model_id: str) -> catalog.Tier | None:
            index = patterns.first(provider, model_id)
            return None if index is None else config.tiers[index].tier

        return catalog.Rules(
            user_tier=user_tier if config.tiers else None,
            sentinels=config.provider_auto,
            sentinel_tiers=config.provider_auto_tiers,
            plan_providers=config.plan_providers,
            plan_providers_remove=config.plan_providers_remove,
            payg_providers=config.payg_providers,
            oauth_providers=oauth,
            reporting_providers=frozenset(report.provider for report in reports),
        )
