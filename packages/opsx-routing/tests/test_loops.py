import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opsx_routing.loops import ROUNDS, Loop, outcome, replay

REVIEW_SIGNALS = ("work", "approve", "reject", "reset")
WORK, RESET = ("work", ""), ("reset", "")


def rejections(count):
    return [signal for round in range(count) for signal in (WORK, ("reject", f"r{round}"))]


@pytest.mark.parametrize(
    ("loop", "after"),
    [
        (Loop("code"), ("working", "approved", "revising", "idle")),
        (Loop("code", "working"), ("working", "approved", "revising", "idle")),
        (Loop("code", "revising", 1), ("working", "approved", "revising", "idle")),
        (Loop("code", "working", 2), ("working", "approved", "stopped", "idle")),
        (Loop("code", "approved"), ("working", "approved", "revising", "idle")),
        (Loop("code", "stopped", 3), ("stopped", "approved", "stopped", "idle")),
    ],
)
def test_where_work_approval_rejection_and_reset_lead(loop, after):
    assert tuple(loop.after(signal).phase for signal in REVIEW_SIGNALS) == after


@pytest.mark.parametrize(("name", "rounds"), [("proposal", 2), ("code", 3)])
def test_the_rejection_of_the_last_round_stops_the_loop(name, rounds):
    before, stopped = replay(name, rejections(rounds - 1)), replay(name, rejections(rounds))

    assert (before.phase, before.round) == ("revising", rounds)
    assert (stopped.phase, stopped.round) == ("stopped", rounds)


def test_failed_checks_use_no_round_and_three_in_a_row_stop_the_loop():
    failure = [WORK, ("fail", "")]
    twice_over = replay("code", [*failure * 2, ("reject", "a"), *failure * 2])

    assert (twice_over.phase, twice_over.round, twice_over.setbacks) == ("revising", 2, 5)
    assert twice_over.after("fail").phase == "stopped"


def test_any_number_of_authors_work_in_one_round():
    assert replay("code", [WORK] * 9) == Loop("code", "working", 0)


@pytest.mark.parametrize("end", [("approve", "x"), RESET])
def test_an_approval_or_the_user_starts_the_count_again(end):
    assert replay("code", [*rejections(2), end, ("reject", "y")]) == Loop("code", "revising", 1)


@pytest.mark.parametrize(
    "verdicts", [("approve", "reject"), ("reject", "approve"), ("reject", "reject", "reject")]
)
def test_reviews_of_one_round_are_one_verdict_that_any_rejection_decides(verdicts):
    assert replay("code", [*rejections(1), *((v, "x") for v in verdicts)]).strikes == 2


def test_a_straggler_from_before_a_reset_does_not_count_after_it():
    assert replay("code", [*rejections(3), RESET, ("reject", "r2")]) == Loop("code")


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(list(ROUNDS)), st.lists(st.sampled_from(REVIEW_SIGNALS)))
def test_a_loop_is_stopped_just_when_its_rejections_in_a_row_fill_its_rounds(name, signals):
    since = "".join(signal[:3] + " " for signal in signals).replace("res", "app").split("app")[-1]

    loop = replay(name, [(signal, "") for signal in signals])

    assert loop.strikes == since.count("rej")
    assert (loop.phase == "stopped") == (loop.strikes >= ROUNDS[name])
    assert 1 <= loop.round <= loop.rounds


@pytest.mark.parametrize(
    ("verdict", "severities", "below_floor", "result"),
    [
        ("approve", ["P2"], False, "approve"),
        ("approve", ["P2", "P1"], False, "revise"),
        ("approve", [], True, "below_floor"),
        ("revise", [], True, "revise"),
        ("lgtm", [], False, "unreadable"),
        (None, [], False, "unreadable"),
        (None, ["P0"], False, "revise"),
    ],
)
def test_only_a_clean_approval_from_the_floor_approves(verdict, severities, below_floor, result):
    assert outcome(verdict, severities, below_floor=below_floor) == result
