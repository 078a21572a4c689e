import itertools
import random

import pytest

from opsx_routing.ladder import Judges, Record, Rung, best_ladder, expected, learnt

JUDGES = Judges()
TOP = Rung("top", 0.9, 2.0)
CHEAP = Rung("cheap", 0.75, 0.2)


def names(*models, judges=JUDGES):
    return [rung.model for rung in best_ladder(models, judges).rungs]


def test_the_expected_figures_are_the_sum_over_what_can_happen():
    ladder = expected([CHEAP, TOP], JUDGES)

    review, sent_back = 0.3 * 2, 0.25 * 0.85
    first = 0.2 + review * (0.75 + 0.25 * 0.5)
    second = sent_back * 2 * 1.35 + 0.85 * review * (0.15 + 0.1 * 0.5)
    assert ladder.success == pytest.approx(0.75 + 0.85 * 0.15)
    assert ladder.cost == pytest.approx(first + second)


def test_checks_that_run_first_spare_reviews():
    spared, unspared = (expected([CHEAP], Judges(checks_first=it)) for it in (True, False))

    assert unspared.cost - spared.cost == pytest.approx(0.25 * 0.5 * 0.3 * 0.2)


@pytest.mark.parametrize(
    ("other", "ladder"),
    [
        (CHEAP, ["cheap", "top"]),
        (Rung("dearer and weaker", 0.8, 2.5), ["top"]),
        (Rung("saves too little", 0.8, 1.5), ["top"]),
        (Rung("lets too much through", 0.6, 0.01), ["top"]),
        (Rung("as good and cheaper", 0.9, 1.0), ["as good and cheaper"]),
    ],
)
def test_a_rung_has_to_earn_its_place(other, ladder):
    assert names(TOP, other) == ladder


def test_better_judges_allow_a_weaker_rung():
    weak = Rung("weak", 0.6, 0.01)

    assert names(TOP, weak, judges=Judges(checks=0.9)) == ["weak", "top"]


def test_a_third_rung_is_added_when_it_pays():
    middle, top = Rung("middle", 0.89, 1), Rung("top", 0.9, 50)

    assert names(top, middle, Rung("cheap", 0.8, 0.01), judges=Judges(review_cost=0.001)) == [
        "cheap",
        "middle",
        "top",
    ]


@pytest.mark.parametrize("seed", range(100))
def test_any_ladder_keeps_the_rules(seed):
    pick = random.Random(seed)
    models = [
        Rung(f"m{number}", pick.uniform(0.4, 0.99), pick.lognormvariate(0, 1.5))
        for number in range(pick.randint(1, 12))
    ]
    strongest = max(models, key=lambda rung: rung.success)

    ladder = best_ladder(models, JUDGES)

    assert len(ladder.rungs) <= 3
    assert ladder.rungs[-1] == strongest
    assert ladder.success >= strongest.success - 0.03
    assert ladder.cost <= expected([strongest], JUDGES).cost
    for lower, higher in itertools.pairwise(ladder.rungs):
        assert lower.success < higher.success
        assert lower.cost < higher.cost


def after(record):
    return learnt([CHEAP, TOP], [record, None], JUDGES)


def test_a_record_that_chance_explains_moves_nothing():
    assert after(Record(1, 0)) == after(Record(20, 14)) == [CHEAP, TOP]


def test_a_rung_that_always_fails_is_removed_once_the_sample_supports_it():
    successes = [after(Record(tries, 0))[0].success for tries in (1, 3, 10, 100)]

    assert successes == sorted(set(successes), reverse=True)
    assert names(*after(Record(5, 0))) == ["top"]


def test_hard_work_does_not_put_an_untried_weaker_model_above_the_strongest():
    cheap, top = learnt([CHEAP, TOP], [None, Record(40, 20)], JUDGES)

    assert cheap.success < top.success < 0.6


def test_a_weaker_models_own_record_can_put_it_above_the_strongest():
    assert names(*learnt([CHEAP, TOP], [Record(60, 57), Record(60, 30)], JUDGES)) == ["cheap"]


def test_a_model_that_always_passes_gains():
    assert after(Record(60, 60))[0].success > 0.85


def test_large_changes_make_every_model_dearer_and_a_wasteful_one_loses_its_rung():
    large = learnt([CHEAP, TOP], [Record(20, 16, [2.0] * 20), None], JUDGES)
    wasteful = [Record(50, 40, [2.5] * 50), Record(50, 46, [2.0] * 50)]

    assert [rung.cost for rung in large] == pytest.approx([2, 20])
    assert names(*learnt([CHEAP, TOP], wasteful, JUDGES)) == ["top"]
