"""The table of keys.

A field's name is the key's name in opsx.yml, its value is the default, and its `Key` says how it
is read, merged and described. Adding a field here is all that a new key needs.
"""

from collections.abc import Mapping
from decimal import Decimal
from types import MappingProxyType
from typing import Annotated, Any, Literal

import attrs

from ._amounts import SECONDS, SHARE_ABOVE_ZERO, SHARE_BELOW_ONE, TOKEN_CAP, USD_CAP, count
from ._commands import COMMAND, PROJECT_PATH, command_list
from ._containers import known_name, list_of, mapping_of
from ._diagnostic import Rejected
from ._records import Key, Merge, partial_record, record
from ._vocabulary import (
    AGENT_NAMES,
    AGENTS,
    WORK_KINDS,
    Agent,
    Effort,
    Language,
    Profile,
    QualityPreference,
    SpeedMode,
    Tier,
    WhenPlansRunOut,
    WorkKind,
)
from ._words import AGENT_MODEL, BOOLEAN, MODEL_ID, PATTERN, PROVIDER, ROLE, keyword

_NO_ENTRIES: Mapping[Any, Any] = MappingProxyType({})
_ALL_AUTO: Mapping[Agent, str] = MappingProxyType(dict.fromkeys(AGENTS, "auto"))

_AGENT = known_name(AGENT_NAMES)
_TIER = keyword("tier", Tier)
_PROVIDERS = list_of(PROVIDER)
_PROVIDER_PATTERNS = list_of(PATTERN, if_empty="no_models")


@attrs.frozen
class TierRule:
    """Gives the models that match a pattern a tier."""

    pattern: Annotated[str, Key(PATTERN, "The models that the rule covers.")]
    tier: Annotated[Tier, Key(_TIER, "Their tier.")]


@attrs.frozen
class SpeedAware:
    """How measured speed counts in the ranking."""

    enabled: Annotated[bool, Key(BOOLEAN, "Read the speeds that omp has measured.")] = True
    mode: Annotated[
        SpeedMode,
        Key(keyword("mode", SpeedMode), "Compare speed within a price band, or before price."),
    ] = "tie-break"
    min_samples: Annotated[
        int, Key(count(0, "20"), "A model with fewer samples counts as unmeasured.")
    ] = 20


@attrs.frozen
class DifficultyRouting:
    """Whether a prompt's difficulty moves the target tiers."""

    enabled: Annotated[bool, Key(BOOLEAN, "Classify each prompt and shift the targets.")] = False


@attrs.frozen
class StallEscalation:
    """When repeated tool calls raise the target tier."""

    enabled: Annotated[bool, Key(BOOLEAN, "Go one tier up on a stall.")] = False
    window: Annotated[int, Key(count(2, "6"), "How many recent tool calls are compared.")] = 6
    threshold: Annotated[
        int, Key(count(2, "3"), "How many equal calls in the window make a stall.")
    ] = 3


def _can_fire(stall: StallEscalation) -> StallEscalation:
    if stall.threshold > stall.window:
        raise Rejected("small_window", window=stall.window, threshold=stall.threshold)
    return stall


@attrs.frozen
class ContinuityGuard:
    """When an automatic selection may replace the model in use."""

    enabled: Annotated[bool, Key(BOOLEAN, "Keep the current pick while it is eligible.")] = False
    weight: Annotated[
        float,
        Key(SHARE_ABOVE_ZERO, "The least classifier confidence that moves a pick."),
    ] = 0.6


@attrs.frozen
class Budget:
    """Caps on one work item. None is no cap."""

    usd: Annotated[
        Decimal | None, Key(USD_CAP, "Billed US dollars per change. 0 means plans only.")
    ] = Decimal(25)
    tokens: Annotated[
        int | None,
        Key(
            TOKEN_CAP,
            "Input, cache-write and output tokens, plans included, per change and for a "
            "session's work outside any change.",
        ),
    ] = 20_000_000
    session_usd: Annotated[
        Decimal | None, Key(USD_CAP, "Billed US dollars for a session's work outside any change.")
    ] = Decimal(25)
    warn_at: Annotated[
        float,
        Key(SHARE_ABOVE_ZERO, "Warn at this share of what a thread may spend."),
    ] = 0.8
    review_reserve: Annotated[
        float,
        Key(SHARE_BELOW_ONE, "The share that coder and planner may not touch."),
    ] = 0.2


@attrs.frozen
class WorkOverride:
    """Changes to one row of the routing table. None keeps the row's own value."""

    tier: Annotated[Tier | None, Key(_TIER, "The tier for this kind of work.")] = None
    effort: Annotated[
        Effort | None, Key(keyword("effort", Effort), "The reasoning effort for it.")
    ] = None


@attrs.frozen
class WorkRouting:
    """Which tier and effort each kind of work gets. `kinds` holds only the overridden rows."""

    profile: Annotated[
        Profile,
        Key(keyword("profile", Profile), "Start the coder at mid and escalate, or at high."),
    ] = "cascade"
    kinds: Annotated[
        Mapping[WorkKind, WorkOverride],
        Key(
            record(WorkOverride, "tier: low"),
            "Overrides this row of the routing table.",
            spread=WORK_KINDS,
        ),
    ] = _NO_ENTRIES


@attrs.frozen
class Check:
    """A shell command, and how long it may take."""

    run: Annotated[str, Key(COMMAND, "The shell command.")]
    timeout: Annotated[float, Key(SECONDS, "The seconds after which it is ended.")] = 900.0


_COMMANDS = command_list(record(Check, "run: make test, timeout: 300"))


@attrs.frozen
class Run:
    """How work that nobody watches is prepared, limited and announced."""

    setup: Annotated[tuple[Check, ...], Key(_COMMANDS, "Commands that prepare a worktree.")] = ()
    copy: Annotated[
        tuple[str, ...],
        Key(list_of(PROJECT_PATH), "Paths or globs of ignored files to bring into a worktree."),
    ] = ()
    reserve: Annotated[
        float, Key(SHARE_BELOW_ONE, "The share of each quota window that is left to you.")
    ] = 0.1
    notify: Annotated[
        str | None, Key(COMMAND, "A command that gets a JSON event at each ending or wait.")
    ] = None


@attrs.frozen
class Config:
    """The effective configuration. `Config()` is the defaults."""

    agents: Annotated[
        Mapping[Agent, str],
        Key(
            mapping_of(_AGENT, AGENT_MODEL, "coder: auto"),
            "Each agent's model: auto, an omp role, a model id or provider/id.",
            Merge.PER_ENTRY,
        ),
    ] = _ALL_AUTO
    agent_tiers: Annotated[
        Mapping[Agent, Tier],
        Key(mapping_of(_AGENT, _TIER, "planner: top"), "The tier that an agent on auto aims for."),
    ] = _NO_ENTRIES
    model_role_tiers: Annotated[
        Mapping[str, Tier | Literal["skip"]],
        Key(
            mapping_of(ROLE, keyword("tier_or_skip", Tier, "skip"), "slow: high"),
            "The tier picked for an omp role, or skip to leave the role alone.",
        ),
    ] = _NO_ENTRIES
    autoselect_on_start: Annotated[
        bool, Key(BOOLEAN, "Apply the selection when a session starts.", Merge.FALSE_WINS)
    ] = True

    model_allowlist: Annotated[
        tuple[str, ...],
        Key(list_of(PATTERN), "Only matching models are picked. Empty allows all."),
    ] = ()
    excluded_providers: Annotated[
        tuple[str, ...], Key(_PROVIDERS, "Providers that are never picked.")
    ] = ()
    provider_models: Annotated[
        Mapping[str, tuple[str, ...]],
        Key(
            mapping_of(PROVIDER, _PROVIDER_PATTERNS, "deepseek: [deepseek-flash]"),
            "Narrows each listed provider to the matching models.",
        ),
    ] = _NO_ENTRIES
    china: Annotated[
        bool, Key(BOOLEAN, "Leave out the GPT and Claude families; prefer domestic endpoints.")
    ] = False

    tiers: Annotated[
        tuple[TierRule, ...],
        Key(
            list_of(record(TierRule, "pattern: glm-5.3, tier: top")),
            "Your own tiers for models. The first matching rule wins.",
        ),
    ] = ()
    provider_auto: Annotated[
        Mapping[str, str],
        Key(
            mapping_of(PROVIDER, MODEL_ID, "cursor: default"),
            "The id of a provider's server-side router (its sentinel).",
        ),
    ] = _NO_ENTRIES
    provider_auto_tiers: Annotated[
        Mapping[str, Tier],
        Key(mapping_of(PROVIDER, _TIER, "cursor: top"), "A sentinel's tier; mid if not given."),
    ] = _NO_ENTRIES

    plan_providers: Annotated[
        tuple[str, ...], Key(_PROVIDERS, "Adds to the providers that a subscription covers.")
    ] = ()
    plan_providers_remove: Annotated[
        tuple[str, ...], Key(_PROVIDERS, "Removes from them, whether built in or added.")
    ] = ()
    payg_providers: Annotated[
        tuple[str, ...], Key(_PROVIDERS, "Adds to the metered providers; plan_providers wins.")
    ] = ()
    payg_last_resort: Annotated[
        bool, Key(BOOLEAN, "Rank plans first and metered providers last.")
    ] = True
    when_plans_run_out: Annotated[
        WhenPlansRunOut,
        Key(keyword("pay_or_wait", WhenPlansRunOut), "Go on with metered models, or wait."),
    ] = "pay"

    quality_preference: Annotated[
        QualityPreference,
        Key(keyword("preference", QualityPreference), "What the ranking favours."),
    ] = "balanced"
    concurrency_ceiling_by_provider: Annotated[
        Mapping[str, int],
        Key(
            mapping_of(PROVIDER, count(1, "4"), "zai: 4"),
            "A provider with this many requests in flight ranks one tier further away.",
        ),
    ] = _NO_ENTRIES
    speed_aware: Annotated[
        SpeedAware, Key(record(SpeedAware, "enabled: true"), "Rank by measured speed.")
    ] = SpeedAware()

    work_routing: Annotated[
        WorkRouting,
        Key(record(WorkRouting, "profile: cascade"), "The tier and effort for each kind of work."),
    ] = WorkRouting()
    difficulty_routing: Annotated[
        DifficultyRouting,
        Key(record(DifficultyRouting, "enabled: true"), "Follow each prompt's difficulty."),
    ] = DifficultyRouting()
    stall_escalation: Annotated[
        StallEscalation,
        Key(
            record(StallEscalation, "enabled: true", _can_fire),
            "Move to a stronger model when an agent repeats itself.",
        ),
    ] = StallEscalation()
    continuity_guard: Annotated[
        ContinuityGuard,
        Key(record(ContinuityGuard, "enabled: true"), "Avoid needless changes of model."),
    ] = ContinuityGuard()

    budget: Annotated[
        Budget, Key(partial_record(Budget, "usd: 25"), "Caps on spending.", Merge.PER_FIELD)
    ] = Budget()
    checks: Annotated[
        tuple[Check, ...], Key(_COMMANDS, "Commands that must pass before a code review.")
    ] = ()
    run: Annotated[
        Run, Key(partial_record(Run, "reserve: 10%"), "Unattended work.", Merge.PER_FIELD)
    ] = Run()
    output_filter: Annotated[bool, Key(BOOLEAN, "Trim a subagent's long command output.")] = True
    language: Annotated[
        Language | None,
        Key(keyword("language", Language), "The language of reports; unset follows the locale."),
    ] = None
