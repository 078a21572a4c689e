import pytest

from opsx_routing import StallWatch

FAILING = ("bash", "pytest", "1 failed", True)


def stalls(*calls, **settings):
    watch = StallWatch(**settings)
    return [(watch := watch.saw(*call)).stalled for call in calls]


def reads(count):
    return [("read", f"file-{number}", "text", False) for number in range(count)]


def test_the_same_failing_call_three_times_in_six_is_a_stall():
    a, b, c = reads(3)
    assert stalls(FAILING, a, FAILING, b, c, FAILING) == [False] * 5 + [True]


def test_calls_that_left_the_window_do_not_count():
    assert not any(stalls(FAILING, *reads(4), FAILING, FAILING))


def test_a_failure_whose_output_varies_is_still_a_stall():
    assert stalls(*[("bash", "pytest", f"failed in {n}s", True) for n in range(3)])[-1]


def test_a_success_repeated_with_the_same_output_is_a_stall():
    assert stalls(*reads(1) * 3) == [False, False, True]


@pytest.mark.parametrize("outputs", ["abc", "aabb", "ababa"])
def test_polling_whose_output_changes_is_no_stall(outputs):
    assert not any(stalls(*[("bash", "status", output, False) for output in outputs]))


@pytest.mark.parametrize("tool", ["hub", "wait"])
@pytest.mark.parametrize("failed", [False, True])
def test_waiting_is_no_stall(tool, failed):
    assert not any(stalls(*[(tool, "all", "nothing yet", failed)] * 6))


def test_one_error_from_different_arguments_is_a_stall():
    assert stalls(*[("edit", f"try-{n}", "no match", True) for n in range(3)])[-1]


def test_different_errors_from_different_calls_are_no_stall():
    assert not any(stalls(*[("read", f"file-{n}", f"no file-{n}", True) for n in range(6)]))


@pytest.mark.parametrize("call", [*reads(1), ("bash", "pytest", "passed", False)])
def test_another_call_or_a_success_ends_the_episode(call):
    assert stalls(*[FAILING] * 4, call) == [False, False, True, True, False]


def test_window_and_threshold_are_settings():
    assert stalls(FAILING, *reads(6), FAILING, window=8, threshold=2)[-1]
    with pytest.raises(ValueError, match="window"):
        StallWatch(window=0)


def test_seeing_a_call_leaves_the_old_watch_as_it_was():
    watch = StallWatch(threshold=1)
    assert watch.saw(*FAILING).stalled
    assert not watch.stalled
