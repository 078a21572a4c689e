import math
import random

import pytest

from opsx_routing import work_table
from opsx_routing.calibration import Attempt, Author, Review, Work, advise, attempts, records

MID = Author("implementation", "p/mid", "mid", "high")
HIGH = Author("implementation", "p/high", "high", "high")
TABLE = work_table()


def work(author=MID, cost=10, **fields):
    return Work(author=author, cost=cost, **fields)


def outline(*steps, since=0):
    found = attempts("item", steps, since)
    return [a if isinstance(a, str) else (a.author, a.passed, a.approved, a.cost) for a in found]


def simulate(pick, author, rate=0.6, price=1.0, items=30, spread=0.8):
    """Work items differ in size and difficulty, and a rejection buys up to two dearer rounds."""
    for item in range(items):
        size, ease = pick.lognormvariate(0, spread), pick.betavariate(4 * rate, 4 * (1 - rate))
        for _ in range(pick.randint(1, 4)):
            rounds = next((n for n in (1, 2, 3) if pick.random() < (ease if n == 1 else 0.75)), 4)
            cost = sum(
                pick.lognormvariate(0, 0.5) * (1.5 if n else 1) for n in range(min(rounds, 3))
            )
            yield Attempt(
                item=f"{author} {item}",
                author=author,
                passed=rounds == 1,
                approved=rounds < 4,
                cost=round(cost * size * price * 10**9),
            )


def steady(author, passes=40, cost=100, passed=1.0, approved=1.0, items=None):
    return [
        Attempt(
            item=str(n % (items or passes)),
            author=author,
            passed=n < passed * passes,
            approved=n < approved * passes,
            cost=cost and cost + n % 3,
        )
        for n in range(passes)
    ]


def finding(*groups):
    (advice,) = advise([attempt for group in groups for attempt in group], TABLE)
    return advice.finding


def test_parallel_coders_are_one_sample_that_pays_for_all_of_them():
    assert outline(work(), work(), work(), Review("r", "approve", 1)) == [(MID, True, True, 31)]


def test_a_rejection_costs_its_review_and_the_rework_which_is_no_sample():
    steps = work(), Review("1", "revise", 1), work(HIGH, 50, strikes=1), Review("2", "approve", 2)

    assert outline(*steps) == [(MID, False, True, 63)]


def test_rework_after_the_user_resets_a_stopped_loop_is_still_rework():
    steps = work(), Review("1", "revise", 1), work(HIGH, strikes=0), Review("2", "approve", 1)

    assert outline(*steps) == [(MID, False, True, 22)]


def test_a_round_is_approved_only_if_every_reviewer_approves():
    steps = work(), Review("1", "approve", 1), Review("1", "revise", 1)

    assert outline(*steps) == [(MID, False, False, 12)]


@pytest.mark.parametrize("void", ["unreadable", "below_floor"])
def test_a_void_review_neither_blames_nor_charges_the_author(void):
    first = work(), Review("1", void, 7), Review("1", "approve", 7)

    assert outline(*first) == ["unjudged"]
    assert outline(*first, Review("2", "approve", 1)) == [(MID, True, True, 11)]
    assert outline(*first, work(HIGH, strikes=1), Review("2", "approve", 1)) == ["unjudged"]


def test_a_round_of_mixed_models_credits_neither_and_spares_the_next():
    steps = work(), work(HIGH), Review("1", "approve", 1), work(), Review("2", "approve", 1)

    assert outline(*steps) == ["mixed", (MID, True, True, 11)]


def test_an_unpriced_part_makes_the_whole_cost_unknown():
    assert outline(work(), Review("1", "approve", None)) == [(MID, True, True, None)]


def test_since_never_turns_rework_into_a_first_pass():
    steps = work(at=1), Review("1", "revise", 1), work(at=9), Review("2", "approve", 1)

    assert outline(*steps, since=5) == []


def test_independent_trials_get_about_wilsons_interval():
    rate = records(steady(MID, passes=100, passed=0.7))[MID].first_pass

    assert (rate.low, rate.value, rate.high) == pytest.approx((0.604, 0.7, 0.781), abs=0.003)


def test_trials_that_go_together_by_work_item_widen_the_interval():
    alike = [
        Attempt(item=str(n // 10), author=MID, passed=n < 70, approved=True, cost=1)
        for n in range(100)
    ]

    assert records(alike)[MID].first_pass.low < 0.4


def test_a_few_samples_do_not_bound_the_cost():
    assert records(steady(MID, passes=3))[MID].cost.high == math.inf


def test_intervals_cover_the_truth_about_as_often_as_they_claim():
    pick = random.Random(0)
    # The means of the two log-normals, times the expected rounds, over the chance of approval.
    cost = math.exp(0.32 + 0.125) * (1 + 1.5 * (0.4 + 0.1)) / (1 - 0.4 / 16) * 10**9
    found = [records(simulate(pick, MID))[MID] for _ in range(400)]

    assert 0.92 <= sum(r.first_pass.low <= 0.6 <= r.first_pass.high for r in found) / 400 <= 0.99
    assert 0.90 <= sum(r.cost.low <= cost <= r.cost.high for r in found) / 400 <= 0.99


@pytest.mark.parametrize(
    ("rival", "expected"),
    [
        ({"cost": 50}, "cheaper"),
        ({"cost": 95}, "keep"),
        ({"cost": 200}, "keep"),
        ({"cost": 50, "passes": 19}, "unrivalled"),
        ({"cost": 50, "passes": 400, "items": 7}, "unrivalled"),
        ({"cost": 10, "passed": 0.6, "approved": 0.6}, "keep"),
        ({"cost": None}, "unpriced"),
    ],
)
def test_a_rival_must_be_well_sampled_priced_clearly_cheaper_and_finish_its_work(rival, expected):
    assert finding(steady(MID), steady(HIGH, **rival)) == expected


def test_passing_more_often_wins_only_if_it_costs_no_more():
    assert finding(steady(MID, passed=0.4), steady(HIGH)) == "better"
    assert finding(steady(MID, passed=0.4), steady(HIGH, cost=105)) == "keep"


def test_a_setting_that_is_never_approved_loses():
    assert finding(steady(MID, passed=0, approved=0), steady(HIGH)) == "better"


def test_nothing_replaces_a_setting_that_has_not_been_tried():
    assert finding(steady(MID, passes=5), steady(HIGH, cost=1)) == "scarce"


def test_a_model_without_efforts_stands_for_its_tier():
    plain = Author("implementation", "p/plain", "mid")

    assert finding(steady(plain), steady(HIGH, cost=50)) == "cheaper"


def test_the_critic_is_never_lowered():
    top, low = Author("critique", "p/top", "top", "max"), Author("critique", "p/low", "low", "low")

    assert advise(steady(top) + steady(low, cost=1), TABLE) == []


@pytest.mark.parametrize(("items", "spread"), [(10, 0.8), (30, 0.8), (30, 1.5)])
def test_noise_across_four_kinds_and_three_tiers_rarely_gets_any_proposal(items, spread):
    authors = [
        Author(kind, f"p/{tier}", tier, TABLE[kind].effort)
        for kind in ("mechanical", "investigation", "implementation", "planning")
        for tier in ("low", "mid", "high")
    ]
    proposals = compared = 0
    for seed in range(200):
        pick = random.Random(seed)
        tried = [a for who in authors for a in simulate(pick, who, items=items, spread=spread)]
        advice = advise(tried, TABLE)
        proposals += any(each.proposed for each in advice)
        compared += any(each.finding == "keep" for each in advice)

    print(f"false proposals: {proposals} of 200")
    assert compared >= 190
    assert proposals <= 5


@pytest.mark.parametrize(
    ("rate", "price", "items", "least"), [(0.6, 0.5, 100, 80), (0.9, 1, 60, 80)]
)
def test_a_real_difference_is_usually_found(rate, price, items, least):
    found = 0
    for pick in map(random.Random, range(100)):
        tried = [*simulate(pick, MID, items=items), *simulate(pick, HIGH, rate, price, items)]
        found += advise(tried, TABLE)[0].proposed

    print(f"found: {found} of 100")
    assert found >= least
