"""The models on offer at one moment, as the selector's candidates and pools."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import attrs

import opsx_catalog as catalog
from opsx_host.picking._settings import Settings
from opsx_host.picking._steering import Steering
from opsx_routing import Outages
from opsx_routing.failures import LASTING, Kind
from opsx_routing.ladder import Record
from opsx_select import Candidate, Policy, Pool, screen

# A window that names no reset is expected back on the hour.
_UNSTATED_RESET = 3600
# omp keeps a report for five minutes, and for a day if no newer one can be had.
_FRESH_SECONDS = 15 * 60
_ROUNDING = 1e-9


@attrs.frozen(kw_only=True)
class Conditions:
    """What the host and the clock add to a selection. Models are named `provider/id`."""

    models: tuple[catalog.HostModel, ...] = ()
    now: float = 0.0
    reports: tuple[catalog.UsageReport, ...] = ()
    oauth: frozenset[str] = frozenset()
    same_keys: tuple[tuple[str, str], ...] = ()
    speeds: Mapping[str, float] = attrs.field(factory=dict)
    outages: Outages = attrs.field(factory=Outages)
    #: Whether to take every quota window for unused.
    ignore_quota: bool = False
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
    #: How each model has fared as the coder, in the user's ledger.
    records: Mapping[str, Record] = attrs.field(factory=dict)


class AvailableModels:
    """Built anew for each selection, so a change of pool, keys or health is never missed."""

    def __init__(self, settings: Settings, conditions: Conditions) -> None:
        self.settings = settings
        self.config = settings.config
        self.conditions = conditions
        self.rules = settings.rules(conditions.oauth, conditions.reports)
        reports = [r for r in conditions.reports if catalog.reports_apply(r.provider, self.rules)]
        lends = catalog.twin_lends(conditions.same_keys)
        self.quotas = catalog.Quotas(reports, conditions.now, lends)
        self.unreachable = conditions.outages.unreachable(conditions.now)
        self._plain: dict[str, Candidate] = {}
        self._rested: dict[tuple[Kind, ...], AvailableModels] = {}
        self._pools: dict[tuple[Sequence[str], bool, bool, bool], Pool] = {}

    @cached_property
    def rated(self) -> dict[str, catalog.RatedModel]:
        """Every model that the host can call, by name."""
        rated = self.settings.rate(self.conditions.models, self.rules)
        self._plain = self.settings.plain_candidates
        return {entry.model.selector: entry for entry in rated}

    @cached_property
    def candidates(self) -> dict[str, Candidate]:
        """The same models, with their quota and speed."""
        return {name: self._candidate(name, entry) for name, entry in self.rated.items()}

    @cached_property
    def has_plan(self) -> bool:
        """Whether any of the user's providers is a plan."""
        return any(rated.billing == "plan" for rated in self.rated.values())

    @cached_property
    def valid_until(self) -> float:
        """When an answer here may next change: a window resets, a report ages or an outage ends."""
        now = self.conditions
        times = [outage.until for outage in now.outages.known.values()]
        times += [limit.resets_at or 0 for report in now.reports for limit in report.limits]
        times += [(report.fetched_at or 0) + _FRESH_SECONDS for report in now.reports]
        return min((time for time in times if time > now.now), default=math.inf)

    def is_plan(self, model: str) -> bool:
        """Say whether the provider of a `provider/id` is a plan, whatever its quota."""
        return catalog.billing_class(model.partition("/")[0], self.rules) == "plan"

    def billing(self, model: str) -> catalog.Billing:
        """Say how a call to a `provider/id` is billed, if it is answered now."""
        provider, _, id = model.partition("/")
        billing, quota = catalog.billing_class(provider, self.rules), self.quotas.of(provider, id)
        if billing != "plan" or not quota or quota.remaining > 0:
            return billing
        is_fresh = not quota.fetched_at or self.conditions.now < quota.fetched_at + _FRESH_SECONDS
        return "payg" if quota.overage or is_fresh else "plan"

    def is_spent(self, model: str) -> bool | None:
        """Say whether a report shows a model's window spent, or `None` if there is no report."""
        quota = self._quota(model)
        return quota.remaining == 0 if quota else None

    def has_overage(self, model: str) -> bool:
        """Say whether a model's window is spent, and its provider serves it for money."""
        quota = self._quota(model)
        return bool(quota and quota.overage)

    def is_out_of_quota(self, model: str) -> bool:
        """Say whether a report or an error shows a model spent, rather than merely failing."""
        outage = self.conditions.outages.of(model, self.conditions.now)
        return bool(self.is_spent(model) or (outage and outage.kind in ("spent", "no_money")))

    def is_healthy_plan(self, model: str) -> bool:
        """Say whether a plan covers a model, has quota for it, and is not failing."""
        return self.is_plan(model) and self.back_at(model) is None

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
            if doubtful := self._charged_with_sibling(pool):
                pool = screen((self.candidates | doubtful).values(), policy, vision)
            if not pool.candidates and self.unreachable:
                pool = self._without_outages.pool(
                    selectors, china=china, domestic=domestic, vision=vision
                )
            self._pools[key] = pool
        return self._pools[key]

    def rested(self, keeping: tuple[Kind, ...] = LASTING) -> "AvailableModels":
        """Return these models with nothing spent or busy, and nothing down but for these causes."""
        if keeping not in self._rested:
            now = self.conditions
            rested = attrs.evolve(
                now, outages=now.outages.only(*keeping), ignore_quota=True, running={}
            )
            known = (self, *self._rested.values())
            same = next((it for it in known if it._is_rested_to(rested.outages)), None)
            self._rested[keeping] = same or AvailableModels(self.settings, rested)
        return self._rested[keeping]

    def back_at(self, model: str) -> float | None:
        """Return when a model that is spent or failing can be used again."""
        now, quota = self.conditions.now, self._quota(model)
        outage = self.conditions.outages.of(model, now)
        times = [outage.until] if outage else []
        if quota and quota.remaining == 0:
            times.append(quota.resets_at or now + _UNSTATED_RESET - now % _UNSTATED_RESET)
        return max(times, default=None)

    def twins(self, domestic: bool) -> dict[str, str]:
        """Map each provider that gives way to the twin that stays."""
        if not self.conditions.same_keys:
            return {}
        present = {candidate.provider for candidate in self._eligible}
        return catalog.collapsed_twins(present, self.conditions.same_keys, china=domestic)

    def _is_rested_to(self, outages: Outages) -> bool:
        now = self.conditions
        return (now.ignore_quota or not now.reports) and now.outages == outages and not now.running

    def _quota(self, model: str) -> catalog.Quota | None:
        """A plan that is down to the reserve counts as spent, though its calls are not billed."""
        provider, _, id = model.partition("/")
        quota = self.quotas.of(provider, id)
        if quota and quota.remaining <= self.settings.reserve + _ROUNDING and self.is_plan(model):
            return attrs.evolve(quota, remaining=0)
        return quota

    @cached_property
    def _without_outages(self) -> "AvailableModels":
        return AvailableModels(self.settings, attrs.evolve(self.conditions, outages=Outages()))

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
            unreachable=self.unreachable,
            at_ceiling=[name for name, most in ceilings.items() if running.get(name, 0) >= most],
            payg_last_resort=config.payg_last_resort,
            quality_preference=config.quality_preference,
            speed_mode=config.speed_aware.mode if config.speed_aware.enabled else "off",
        )

    def _charged_with_sibling(self, pool: Pool) -> dict[str, Candidate]:
        """Set aside the models for which a plan may charge, where it has another of their tier."""
        eligible = pool.reaching("superseded") if self.conditions.reports else ()
        doubtful = [c for c in eligible if self.quotas.may_be_charged(c.provider, c.id)]
        others = {(c.provider, c.tier) for c in eligible if c not in doubtful} if doubtful else ()
        return {
            c.model: attrs.evolve(c, unusable="may-be-charged")
            for c in doubtful
            if (c.provider, c.tier) in others
        }

    def _candidate(self, name: str, entry: catalog.RatedModel) -> Candidate:
        if name not in self._plain:
            self._plain[name] = _plain_candidate(entry)
        plain, speed = self._plain[name], self.conditions.speeds.get(name)
        quota = None if self.conditions.ignore_quota else self._quota(name)
        if not quota:
            return plain if speed is None else attrs.evolve(plain, speed=speed)
        if quota.overage:
            return attrs.evolve(plain, speed=speed, billing="payg")
        return attrs.evolve(
            plain, speed=speed, remaining=quota.remaining, resets_at=quota.resets_at
        )


def _plain_candidate(entry: catalog.RatedModel) -> Candidate:
    return Candidate(
        provider=entry.model.provider,
        id=entry.model.id,
        tier=entry.tier,
        cost=entry.cost,
        billing=entry.billing,
        score=entry.score,
        vendor=entry.vendor,
        version=entry.version,
        vision=entry.model.image_input,
        unusable=entry.unusable,
        sentinel=entry.sentinel,
        tier_fixed=entry.tier_source == "user",
    )
