import pytest

from opsx_select import FILTERS, Candidate, InvalidInput, Policy, screen, select


def model(name, tier="high", **facts):
    provider, _, id = name.partition("/")
    return Candidate(provider=provider, id=id or "m", tier=tier, **facts)


def order(models, tier="high", **policy):
    return "".join(c.provider for c in select(models, tier, Policy(**policy)).ranking)


def test_each_filter_is_named_for_the_model_that_it_removes():
    def seeing(name, **facts):
        return model(name, vision=True, **facts)

    best = seeing("ok/best", vendor="v", score=40, cost=2)
    models = [
        seeing("ok/embed", unusable="not a chat model"),
        seeing("Banned/m"),
        seeing("ok/unlisted-x"),
        seeing("narrow/m-flash"),
        seeing("ok/down-m"),
        seeing("ok/spent-m", remaining=0),
        seeing("twin/m"),
        seeing("ok/claude-m"),
        seeing("other/m"),
        model("ok/blind-m"),
        seeing("ok/old-m", tier="mid", vendor="v", score=30, cost=2),
        seeing("ok/cheap-m", vendor="v", score=35, cost=1),
    ]
    policy = Policy(
        excluded_providers=["banned"],
        model_allowlist=["*m*", "best"],
        provider_models={"narrow": ["m"]},
        unreachable=["ok/down-m"],
        collapsed=["twin"],
        china=True,
        selectors=["ok"],
    )
    result = select([best, *models], "high", policy, vision=True)
    assert result.ranking == (best,)
    assert tuple(result.why(c).on for c in models) == FILTERS
    assert [loss.to for loss in result.losses] == [None] * 10 + [best] * 2


def test_an_unreachable_provider_takes_all_its_models():
    assert order([model("a"), model("a/n", "top"), model("b")], unreachable=["a"]) == "b"


def test_china_goes_by_whole_tokens_and_by_vendor():
    models = [model("openai-codex"), model("b/GPT-5"), model("c/o3", vendor="openai")]
    assert order([*models, model("nanogpt/glm")], china=True) == "nanogpt"


def test_without_an_image_model_there_is_no_vision_pick():
    assert select([model("a")], "high", vision=True).pick is None


@pytest.mark.parametrize(
    "facts",
    [
        {"tier_fixed": True},
        {"sentinel": True},
        {"cost": 1},
        {"tier": "top"},
        {"score": 40},
        {"score": None},
        {"vendor": "other"},
        {"billing": "plan"},
    ],
)
def test_what_keeps_a_model_from_being_superseded(facts):
    new = model("a/new", vendor="v", score=40, cost=2)
    old = {"tier": "mid", "vendor": "v", "score": 30, "cost": 5}
    assert screen([new, model("a/old", **old)]).candidates == (new,)
    assert len(screen([new, model("a/old", **old | facts)]).candidates) == 2


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ({"score": 2, "version": (1,)}, {"score": 1, "version": (2,)}),
        ({"score": 0, "cost": 9}, {}),
        ({"version": (5, 10), "cost": 9}, {"version": (5, 9)}),
        ({"cost": 1, "remaining": 0.2}, {"cost": 2}),
        ({"remaining": 0.9}, {"remaining": 0.2}),
    ],
)
def test_a_provider_keeps_one_model_per_tier(winner, loser):
    models = [model("a/a", **loser), model("a/z", **winner)]
    assert select(models, "high").ranking == (models[1],)


def test_a_sentinel_stays_beside_its_providers_own_model():
    models = [model("a/real", cost=9, version=(5,)), model("a/auto", sentinel=True)]
    assert list(select(models, "high").ranking) == models


@pytest.mark.parametrize(
    ("key", "winner", "loser"),
    [
        ("billing", {"billing": "plan", "tier": "tiny"}, {}),
        ("billing", {"tier": "tiny"}, {"billing": "payg"}),
        ("tier_axis", {"cost": 9}, {"tier": "top"}),
        ("tier_axis", {"remaining": 0.1, "cost": 9}, {"remaining": 0.09}),
        ("tier_axis", {"sentinel": True}, {"tier": "mid"}),
        ("rank", {"tier": "top", "cost": 9}, {"tier": "mid"}),
        ("rank", {"tier": "top"}, {"remaining": 0.05}),
        ("sentinel", {"cost": 9}, {"sentinel": True}),
        ("cost_band", {"cost": 1.99, "speed": 1}, {"cost": 2, "speed": 99}),
        ("speed", {"cost": 3.9, "speed": 99}, {"cost": 2, "speed": 1}),
        ("speed", {"cost": 0.9, "speed": 1}, {"cost": 0}),
        ("cost", {"cost": 1}, {"cost": 9, "score": 50}),
        ("reputation", {"score": 2}, {"score": 1, "remaining": 1}),
        ("quota", {}, {"remaining": 0.4}),
        ("quota", {"remaining": 0.6}, {}),
    ],
)
def test_the_first_difference_decides(key, winner, loser):
    result = select([model("a", **loser), model("z", **winner)], "high")
    assert (result.pick.provider, result.decided_by) == ("z", key)
    assert result.why("a/m").to == result.pick


def test_a_full_tie_goes_by_provider_then_id():
    models = [model(name, sentinel=True) for name in ("a/x", "a/y", "a-b/a")]
    result = select(reversed(models), "high")
    assert (list(result.ranking), result.decided_by) == (models, "name")


def test_a_ceiling_and_low_quota_add_one_step_between_them():
    models = [model("a", remaining=0.01), model("b", cost=9), model("c", "mid")]
    assert order(models, at_ceiling=["a"]) == "bac"
    assert order(models, at_ceiling=["b"]) == "abc"


def test_without_the_last_resort_rule_billing_does_not_count():
    models = [model("a", billing="payg"), model("b", cost=1), model("c", cost=2, billing="plan")]
    assert (order(models), order(models, payg_last_resort=False)) == ("cba", "abc")


def test_aggressive_speed_crosses_cost_bands_but_not_tiers():
    models = [model("a", speed=1), model("b", cost=50, speed=9), model("c", "mid", speed=99)]
    assert (order(models), order(models, speed_mode="aggressive")) == ("abc", "bac")


def test_cost_takes_the_cheapest_within_one_step_and_keeps_tier_order_beyond():
    models = [
        model("a", "mid", cost=1),
        model("b", "high", cost=5),
        model("c", "top", cost=9),
        model("d", "low", cost=0.5),
        model("e", "tiny", cost=0.1),
    ]
    assert (order(models), order(models, quality_preference="cost")) == ("bcade", "abcde")


def test_cost_measures_its_tolerance_within_each_billing_class():
    plan = [model("a", "tiny", cost=1, billing="plan"), model("b", "low", cost=2, billing="plan")]
    models = [*plan, model("c", billing="payg", cost=3)]
    assert order(models, quality_preference="cost") == "abc"
    assert order(models, quality_preference="cost", payg_last_resort=False) == "cba"


def test_one_pool_ranks_by_quality_on_request():
    models = [
        model("a", score=30),
        model("b", score=40, cost=99),
        model("c", sentinel=True, score=99),
    ]
    pool = screen(models)
    assert [c.provider for c in pool.rank("high", "quality").ranking] == ["b", "a", "c"]
    assert pool.rank("high").pick.provider == "a"


def test_the_earliest_reset_is_of_a_model_that_would_then_be_eligible():
    models = [
        model("a", remaining=0, resets_at=300),
        model("b", remaining=0, resets_at=200),
        model("c/claude", remaining=0, resets_at=100),
        model("d", remaining=0),
    ]
    result = select(models, "high", Policy(china=True))
    assert (result.pick, result.earliest_reset) == (None, 200)
    assert select([model("a", remaining=0.5, resets_at=1)], "high").earliest_reset is None


def test_a_pool_shows_who_reached_a_filter():
    models = [model("a", remaining=0), model("b"), model("c")]
    pool = screen(models, Policy(selectors=["c"]))
    assert pool.reaching("selector") == tuple(models[1:])
    assert pool.reaching("vision") == (models[2],)


def test_the_pick_has_no_loss_and_a_stranger_is_an_error():
    result = select([model("a")], "high")
    assert result.why("a/m") is None
    with pytest.raises(InvalidInput, match="one of the candidates"):
        result.why("b/m")
