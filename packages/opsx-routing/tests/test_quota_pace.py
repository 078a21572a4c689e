import random

import pytest

from opsx_routing.quota import (
    Call,
    Level,
    Pace,
    Rise,
    divide,
    pace,
    rises,
    runs_out_at,
    unexplained,
)

HOUR = 3600


def level(hours, used, resets=5, duration=5):
    return Level(hours * HOUR, used, resets and resets * HOUR, duration and duration * HOUR)


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([level(1, 0.1), level(3, 0.5)], (0.2, "readings")),
        ([level(1, 0.1), level(3, 0.1)], (0, "readings")),
        ([level(2, 0.5)], (0.25, "period")),
        ([level(1.99, 0.49), level(2, 0.5)], (0.25, "period")),
        ([level(4, 0.1), level(7, 0.2, resets=10)], (0.1, "period")),
        ([level(1, 0.9), level(2, 0.2)], (0.1, "period")),
        ([level(1, 0.1), level(2, 0.4, resets=5.01)], (0.3, "readings")),
        ([level(1, 0.1, None, None), level(2, 0.4, None, None)], (0.3, "readings")),
        ([level(2, 0.5, duration=None)], None),
        ([level(0.01, 0.01)], None),
    ],
)
def test_the_pace_comes_from_the_current_period(levels, expected):
    assert pace(levels) == (expected and Pace(pytest.approx(expected[0]), expected[1]))


def test_a_window_runs_out_only_before_its_reset():
    assert runs_out_at(level(1, 0.5), 0.25) == 3 * HOUR
    assert runs_out_at(level(1, 0.5), 0.1) is None
    assert runs_out_at(level(1, 0.5), 0) is None
    assert runs_out_at(level(1, 0.5, None), 1e-15) is None


def test_a_rise_after_a_reset_starts_there_and_another_accounts_level_is_no_rise():
    assert rises([level(4, 0.9), level(7, 0.2, resets=11)]) == [Rise(6 * HOUR, 7 * HOUR, 0.2)]
    assert rises([level(1, 0.2), level(1.1, 0.6, resets=3)]) == []


def test_a_rise_is_divided_by_price_else_by_tokens_among_the_calls_of_its_sort():
    rise = Rise(0, 10, 0.4)
    calls = [Call(0, "early", 9), Call(1, "a", 3), Call(2, "key", 9, billed=True), Call(10, "b", 1)]

    assert divide(rise, calls) == pytest.approx({"a": 0.3, "b": 0.1})
    assert divide(rise, calls, billed=True) == {"key": 0.4}
    assert divide(rise, [Call(1, "a", None, 100), Call(2, "b", None, 100)]) == {"a": 0.2, "b": 0.2}
    assert divide(rise, [Call(1, "a", None, 0), Call(11, "late", 1)]) == {}


def test_shares_never_add_up_to_more_than_the_window_rose():
    pick = random.Random(0)
    for _ in range(200):
        used = sorted(pick.random() for _ in range(6))
        levels = [level(place / 2, share) for place, share in enumerate(used)]
        times = sorted(pick.uniform(0, 3 * HOUR) for _ in range(pick.randrange(12)))
        calls = [Call(at, pick.randrange(3), pick.random()) for at in times]
        parts = [part for rise in rises(levels) for part in divide(rise, calls).values()]
        assert sum(parts) <= used[-1] - used[0] + 1e-9


@pytest.mark.parametrize(
    ("amounts", "calls", "expected"),
    [
        ([(0, 300, 5)], [], 5),
        ([(0, 300, 0.01)], [], 0),
        ([(0, 300, 5.2)], [(100, 5)], 0),
        ([(0, 300, 50)], [(100, 1)], 48.9),
        ([(0, 300, 5)], [(-600, 5)], 0),
        ([(0, 300, 5)], [(-2 * HOUR, 5)], 5),
        ([(0, 300, 5)], [(100, None)], 0),
        ([(0, 300, 5.5), (300, 600, 5)], [(100, 5)], 5),
        ([(0, 300, 5), (300, 600, 2)], [(400, 2)], 0),
    ],
)
def test_a_billed_call_explains_its_price_once(amounts, calls, expected):
    billed = [Call(at, "a", usd, billed=True) for at, usd in calls]

    found = unexplained([Rise(*rise) for rise in amounts], billed, in_usd=True)

    assert found == pytest.approx(expected)


def test_any_billed_call_and_no_plan_call_explains_a_rise_in_other_units():
    assert unexplained([Rise(0, 9, 40)], [Call(1, "a", 0.1, billed=True)], in_usd=False) == 0
    assert unexplained([Rise(0, 9, 40)], [Call(1, "a", 0.1)], in_usd=False) == 40
