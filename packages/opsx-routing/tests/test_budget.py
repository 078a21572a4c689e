from decimal import Decimal

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opsx_routing.budget import Limits, Position, Ruling, nano, needs_slice, next_slice, rule

LIMITS = Limits(money=1000, tokens=5000)
AMOUNT = st.integers(0, 1200)
SHARE = st.sampled_from([0, 0.2, 0.5, 0.8, 1])
ANY_LIMITS = st.builds(
    Limits, money=st.none() | AMOUNT, tokens=st.none() | AMOUNT, warn_at=SHARE, review_reserve=SHARE
)
ANY_POSITION = st.builds(
    Position,
    **dict.fromkeys(("billed", "tokens", "own", "held", "promised"), AMOUNT),
    author=st.booleans(),
    sliced=st.booleans(),
    card=st.none() | AMOUNT,
)
seeded = settings(derandomize=True, deadline=None, max_examples=200)


@pytest.mark.parametrize(
    ("position", "ruling"),
    [
        (Position(billed=799), Ruling()),
        (Position(billed=800), Ruling("warning", "money", 800, 1000)),
        (Position(billed=999), Ruling("warning", "money", 999, 1000)),
        (Position(billed=1000), Ruling("paused", "money", 1000, 1000)),
        (Position(tokens=5000), Ruling("paused", "tokens", 5000, 5000)),
        (Position(billed=639, author=True), Ruling()),
        (Position(billed=640, author=True), Ruling("warning", "money_reserve", 640, 800)),
        (Position(billed=800, author=True), Ruling("paused", "money_reserve", 800, 800)),
        (Position(tokens=4000, author=True), Ruling("paused", "tokens_reserve", 4000, 4000)),
        (Position(billed=1000, author=True, card=0), Ruling("paused", "money", 1000, 1000)),
        (Position(own=8, card=10), Ruling("warning", "card", 8, 10)),
        (Position(own=10, card=10), Ruling("paused", "card", 10, 10)),
        (Position(billed=600, held=400, sliced=True), Ruling("paused", "held", 600, 1000)),
        (Position(billed=600, held=400), Ruling()),
        (Position(billed=600, promised=399), Ruling()),
        (Position(billed=600, promised=400), Ruling("paused", "batch", 600, 1000)),
    ],
)
def test_each_limit_warns_and_then_pauses_exactly_at_its_figure(position, ruling):
    assert rule(LIMITS, position) == ruling


def test_a_warning_names_the_nearest_limit():
    assert rule(LIMITS, Position(billed=900, tokens=4100)).bound == "money"
    assert rule(LIMITS, Position(billed=810, tokens=4900)).bound == "tokens"


def test_without_caps_only_a_card_binds():
    position = Position(billed=10**18, tokens=10**18, author=True, sliced=True, held=9, own=5)

    assert rule(Limits(), position) == Ruling()
    assert rule(Limits(), attrs.evolve(position, card=5)).bound == "card"


def test_dollars_convert_without_the_errors_of_floats():
    assert nano(0.1) + nano(0.2) == nano(0.3) == nano(Decimal("0.3")) == 300_000_000
    assert nano(1e-9) == 1


@seeded
@given(ANY_LIMITS, ANY_POSITION, AMOUNT, AMOUNT)
def test_spending_never_ends_a_pause(limits, position, money, tokens):
    later = attrs.evolve(
        position,
        billed=position.billed + money,
        own=position.own + money,
        tokens=position.tokens + tokens,
    )

    assert (rule(limits, position).state == "paused") <= (rule(limits, later).state == "paused")


@seeded
@given(ANY_LIMITS, ANY_POSITION, AMOUNT)
def test_raising_a_cap_never_begins_a_pause(limits, position, more):
    caps = {"money": limits.money, "tokens": limits.tokens}
    raised = attrs.evolve(limits, **{k: cap + more for k, cap in caps.items() if cap is not None})

    assert (rule(raised, position).state == "paused") <= (rule(limits, position).state == "paused")


@seeded
@given(st.integers(1, 500), st.lists(st.tuples(st.integers(0, 4), st.floats(0, 1)), max_size=60))
def test_slices_never_exceed_what_is_left_and_nobody_starves_while_some_is_free(cap, steps):
    """Five threads, two of them authors, each spend a part of their slices, in any order."""
    limits, own, slices = Limits(money=cap), [0] * 5, [0] * 5
    for thread, part in steps:
        held = sum(slices) - sum(own) - (slices[thread] - own[thread])
        position = Position(
            billed=sum(own),
            author=thread < 2,
            sliced=True,
            own=own[thread],
            slice=slices[thread],
            held=held,
        )
        if needs_slice(limits, position):
            slices[thread] = next_slice(limits, position)
        free = (cap - round(cap / 5) if thread < 2 else cap) - sum(own) - held

        assert sum(slices) <= cap
        assert (rule(limits, position).state != "paused") == (free > 0)
        assert (slices[thread] > own[thread]) == (free > 0)
        own[thread] += round(part * (slices[thread] - own[thread]))


def test_a_slice_leaves_room_for_others_and_stops_at_the_card():
    assert next_slice(LIMITS, Position(author=True)) == 200
    assert next_slice(LIMITS, Position(promised=600)) == 100
    assert next_slice(LIMITS, Position(own=30, billed=30, card=50)) == 50
    assert next_slice(LIMITS, Position(own=70, billed=70, card=50)) == 70
