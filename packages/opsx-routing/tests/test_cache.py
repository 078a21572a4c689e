from types import SimpleNamespace

import attrs
import pytest

from opsx_routing.cache import Prefix, Turn, Watch, cause, saving

PRICES = SimpleNamespace(input=5.0, cache_read=0.5, cache_write=6.25)
PREFIX = Prefix("model", "tools", "system", ("a", "b"))


def watches(count=6, *, gap=10, prices=PRICES, models=("p/m",), **counts):
    watch, counts = Watch(), counts or {"input": 10_000}
    for place in range(count):
        turn = Turn(model=models[place % len(models)], started=place * gap, **counts)
        yield (watch := watch.saw(turn, prices))


def test_the_saving_is_what_reads_spared_less_the_extra_cost_of_writes():
    assert saving(2_000_000, 1_000_000, PRICES) == 7_750_000_000
    no_write_price = SimpleNamespace(input=5.0, cache_read=0.5, cache_write=0)
    assert saving(0, 1_000_000, no_write_price) == 0


def test_the_third_miss_running_alerts_once_and_a_first_request_is_none():
    assert [watch.alert for watch in watches()] == [False, False, False, True, False, False]


@pytest.mark.parametrize(
    "exemption",
    [
        {"input": 2047},
        {"input": 4095, "models": ["anthropic/claude-haiku-4.5"]},
        {"gap": 301},
        {"gap": 3601, "cache_write": 10_000, "long_lived": True},
        {"models": ["p/m", "p/other"]},
        {"prices": None},
        {"prices": SimpleNamespace(input=5.0, cache_read=0, cache_write=0)},
        {"input": 5000, "cache_read": 5000},
    ],
    ids=["short", "short for it", "idle", "idle an hour", "switch", "unknown", "unpriced", "hit"],
)
def test_an_exemption_is_no_miss_and_loses_nothing(exemption):
    assert {(watch.misses, watch.lost) for watch in watches(**exemption)} == {(0, 0)}


@pytest.mark.parametrize(
    "edge", [{"input": 2048}, {"gap": 300}, {"gap": 3600, "cache_write": 9000, "long_lived": True}]
)
def test_just_inside_an_exemption_misses_count(edge):
    assert any(watch.alert for watch in watches(**edge))


@pytest.mark.parametrize("counts", [{"input": 100, "cache_read": 10_000}, {"input": 3000}])
def test_a_hit_or_a_compaction_ends_the_run(counts):
    *_, watch = watches(3)

    after = watch.saw(Turn(model="p/m", started=30, **counts), PRICES)

    assert (watch.misses, after.misses, after.lost_in_run) == (2, 0, 0)


@pytest.mark.parametrize(
    ("counts", "cents"),
    [
        ({"input": 100_000}, 45),
        ({"input": 80_000, "cache_read": 20_000}, 36),
        ({"cache_write": 100_000}, 57.5),
        ({"cache_write": 100_000, "long_lived": True}, 95),
    ],
)
def test_the_loss_is_what_was_paid_less_what_a_hit_costs(counts, cents):
    *_, watch = watches(4, **counts)

    assert (watch.lost, watch.lost_in_run) == (cents * 10**7, 3 * cents * 10**7)


def test_a_model_known_to_have_a_cache_misses_without_a_price():
    [first] = watches(1)

    watch = first.saw(Turn(model="p/m", started=1, input=10_000), None, has_cache=True)

    assert (watch.misses, watch.lost) == (1, 0)


def test_what_a_request_adds_is_no_loss():
    [first] = watches(1)

    assert first.saw(Turn(model="p/m", started=1, input=900_000), PRICES).lost == 45_000_000


@pytest.mark.parametrize(
    ("moved", "named"),
    [
        ({"model": "x", "tools": "x", "system": "x"}, "model"),
        ({"tools": "x", "system": "x"}, "tools"),
        ({"system": "x", "messages": ()}, "system"),
        ({"messages": ("a", "x", "c")}, "messages"),
        ({"messages": ("a",)}, "messages"),
        ({"messages": ["a", "b", "c"]}, "nothing"),
    ],
)
def test_the_cause_is_the_first_section_that_moved(moved, named):
    assert cause(PREFIX, attrs.evolve(PREFIX, **moved)) == named
