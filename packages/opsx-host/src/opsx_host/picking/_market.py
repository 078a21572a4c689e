"""The models on offer at one moment, as the selector's candidates and pools."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import attrs

import opsx_catalog as catalog
from opsx_host.picking._setup import Setup
from opsx_host.picking._steering import Steering
from opsx_select import Candidate, Policy, Pool, screen


@attrs.frozen(kw_only=True)
class Conditions:
    """What the host and the clock add to a selection. Models are named `provider/id`."""

    models: tuple[catalog.HostModel, ...] = ()
    now: float = 0.0
    reports: tuple[catalog.UsageReport, ...] = ()
    oauth: frozenset[str] = frozenset()
    same_keys: tuple[tuple[str, str], ...] = ()
    speeds: Mapping[str, float] = attrs.field(factory=dict)
    unreachable: frozenset[str] = frozenset()
    #: How many threads are running on each provider.
    running: Mapping[str, int] = attrs.field(factory=dict)
    role_ids: Sequence[str] = (
        *("default", "smol", "slow", "vision", "plan"),
        *("commit", "tiny", "task", "advisor"),
    )
    #: The model of each role that is set in omp.
    roles: Mapping[str, str | None] = attrs.field(factory=dict)
    #: The roles that a flag such as `--smol` holds.
    foreign_roles: frozenset[str] = frozenset()
    steering: Steering = attrs.field(factory=Steering)


class Market:
    """Built anew for each selection, so a change of pool, keys or health is never missed."""

    def __init__(self, setup: Setup, conditions: Conditions) -> None:
        self.setup = setup
        self.config = setup.config
        self.conditions = conditions
        lends = catalog.twin_lends(conditions.same_keys)
        self.quotas = catalog.Quotas(conditions.reports, conditions.now, lends)
        self._pools: dict[tuple[Sequence[str], bool, bool, bool], Pool] = {}

    @cached_property
    def rated(self) -> dict[str, catalog.RatedModel]:
        """Every model that the host can call, by name."""
        rated = self.setup.rate(self.conditions.models, self.conditions.oauth)
        return {entry.model.selector: entry for entry in rated}

    @cached_property
    def candidates(self) -> dict[str, Candidate]:
        """The same models, with their quota and speed."""
        return {name: self._candidate(name, entry) for name, entry in self.rated.items()}

    def pool(
        self, selectors: Sequence[str], *, china: bool, domestic: bool, vision: bool = False
    ) -> Pool:
        """Apply the filters. `domestic` says which of two regional twins stays.

        Unreachability is a guess from past errors, so it gives way where it would leave nothing.
        """
        key = (selectors, china, domestic, vision)
        if key not in self._pools:
            policy = attrs.evolve(
                self._policy, selectors=selectors, china=china, collapsed=list(self.twins(domestic))
            )
            pool = screen(self.candidates.values(), policy, vision)
            if not pool.candidates and self.conditions.unreachable:
                pool = self._hopeful.pool(selectors, china=china, domestic=domestic, vision=vision)
            self._pools[key] = pool
        return self._pools[key]

    def twins(self, domestic: bool) -> dict[str, str]:
        """Map each provider that gives way to the twin that stays."""
        if not self.conditions.same_keys:
            return {}
        present = {candidate.provider for candidate in self._eligible}
        return catalog.collapsed_twins(present, self.conditions.same_keys, china=domestic)

    @cached_property
    def _hopeful(self) -> "Market":
        return Market(self.setup, attrs.evolve(self.conditions, unreachable=frozenset()))

    @cached_property
    def _eligible(self) -> Sequence[Candidate]:
        return screen(self.candidates.values(), self._policy).reaching("regional_twin")

    @cached_property
    def _policy(self) -> Policy:
        config, running = self.config, self.conditions.running
        ceilings = config.concurrency_ceiling_by_provider
        return Policy(
            excluded_providers=config.excluded_providers,
            model_allowlist=config.model_allowlist,
            provider_models=config.provider_models,
            unreachable=self.conditions.unreachable,
            at_ceiling=[name for name, most in ceilings.items() if running.get(name, 0) >= most],
            payg_last_resort=config.payg_last_resort,
            quality_preference=config.quality_preference,
            speed_mode=config.speed_aware.mode if config.speed_aware.enabled else "off",
        )

    def _candidate(self, name: str, entry: catalog.RatedModel) -> Candidate:
        model = entry.model
        quota = self.quotas.of(model.provider, model.id)
        return Candidate(
            provider=model.provider,
            id=model.id,
            tier=entry.tier,
            cost=entry.cost,
            billing=entry.billing,
            remaining=quota.remaining if quota else None,
            resets_at=quota.resets_at if quota else None,
            score=entry.score,
            speed=self.conditions.speeds.get(name),
            vendor=entry.vendor,
            version=entry.version,
            vision=model.image_input,
            unusable=entry.unusable,
            sentinel=entry.sentinel,
            tier_fixed=entry.tier_source == "user",
        )
