"""Laws of the order, on pools drawn from few values so that ties and repeats are common."""

from collections import Counter

from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from opsx_select import BILLING_CLASSES, TIERS, Candidate, Policy, select

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=120)


def among(*values):
    return st.sampled_from(values)


tiers = among(*TIERS)
pools = st.lists(
    st.builds(
        Candidate,
        provider=among("a", "a-b", "b"),
        id=among("x", "y", "z"),
        tier=tiers,
        cost=among(0, 0.5, 2, 3, 30),
        billing=among(*BILLING_CLASSES),
        remaining=among(None, 0, 0.05, 0.5, 1),
        score=among(None, 0, 20, 40),
        speed=among(None, 0, 10, 90),
        vendor=among("v", "v", None),
        version=among((), (5,), (5, 3)),
        sentinel=among(False, False, False, True),
        tier_fixed=among(False, False, True),
    ),
    min_size=4,
    max_size=20,
)
policies = st.builds(
    Policy,
    at_ceiling=among((), ("a",)),
    payg_last_resort=st.booleans(),
    quality_preference=among("balanced", "cost", "quality"),
    speed_mode=among("off", "tie-break", "aggressive"),
)


def without_speed(models):
    return tuple(evolve(c, speed=None) for c in models)


@seeded
@given(pools, tiers, policies, st.randoms(use_true_random=False))
def test_input_order_changes_neither_ranking_nor_explanations(models, tier, policy, rng):
    one, other = (select(m, tier, policy) for m in (models, rng.sample(models, len(models))))
    assert (one.pick, one.ranking, one.losses) == (other.pick, other.ranking, other.losses)


@seeded
@given(pools, tiers, policies)
def test_every_candidate_is_the_pick_or_has_one_loss(models, tier, policy):
    result = select(models, tier, policy)
    assert result.pick == next(iter(result.ranking), None)
    told = [*result.ranking[:1], *(loss.candidate for loss in result.losses)]
    assert Counter(told) == Counter(models)


@seeded
@given(pools, tiers, policies.filter(lambda policy: policy.quality_preference != "cost"))
def test_the_ranking_agrees_with_every_duel(models, tier, policy):
    """`cost` is left out because its tolerance is measured from the rest of the pool."""
    ranking = select(models, tier, policy).ranking[:6]
    for place, better in enumerate(ranking):
        for worse in ranking[place + 1 :]:
            assert select([worse, better], tier, policy).pick == better


@seeded
@given(pools, tiers, policies)
def test_metered_never_wins_while_a_plan_is_eligible(models, tier, policy):
    pick = select(models, tier, evolve(policy, payg_last_resort=True)).pick
    eligible = {c.billing for c in models if c.remaining != 0}
    assert (pick and pick.billing) == min(eligible, key=BILLING_CLASSES.index, default=None)


@seeded
@given(pools, tiers, policies)
def test_speed_that_is_off_or_unmeasured_changes_nothing(models, tier, policy):
    models = list({c.model: c for c in models}.values())
    off = select(models, tier, evolve(policy, speed_mode="off"))
    unmeasured = select(without_speed(models), tier, policy)
    assert without_speed(off.ranking) == unmeasured.ranking
    assert [loss.on for loss in off.losses] == [loss.on for loss in unmeasured.losses]


@seeded
@given(pools, tiers)
def test_filters_that_name_nobody_change_nothing(models, tier):
    idle = Policy(
        excluded_providers=["q"],
        model_allowlist=["*"],
        provider_models={"q": ["x"], "a": []},
        unreachable=["q", "a/q"],
        collapsed=["q"],
        china=True,
        selectors=["*"],
        at_ceiling=["q"],
    )
    plain, filtered = select(models, tier), select(models, tier, idle)
    assert (plain.ranking, plain.losses) == (filtered.ranking, filtered.losses)


@seeded
@given(pools)
def test_superseded_is_exactly_its_definition(models):
    def supersedes(new, old):
        return (
            (new.provider, new.billing, new.vendor) == (old.provider, old.billing, old.vendor)
            and None not in (new.vendor, new.score, old.score)
            and not (new.sentinel or old.sentinel or old.tier_fixed)
            and new.score > old.score
            and new.level >= old.level
            and new.cost <= old.cost
        )

    live = [c for c in models if c.remaining != 0]
    losses = [loss for loss in select(live, "mid").losses if loss.on == "superseded"]
    expected = {old for old in live if any(supersedes(new, old) for new in live)}
    assert {loss.candidate for loss in losses} == expected
    assert all(supersedes(loss.to, loss.candidate) for loss in losses)
