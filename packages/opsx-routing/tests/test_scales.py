import pytest

from opsx_routing import clamp_effort, is_below, raise_effort, shift


@pytest.mark.parametrize(
    ("tier", "steps", "moved"),
    [("mid", 1, "high"), ("mid", -1, "low"), ("high", 2, "top"), ("low", -3, "tiny")],
)
def test_a_shift_stops_at_the_ends_of_the_scale(tier, steps, moved):
    assert shift(tier, steps) == moved


def test_tiers_compare_by_strength_and_not_by_name():
    assert is_below("mid", "high")
    assert not is_below("high", "mid")
    assert not is_below("top", "top")


@pytest.mark.parametrize(
    ("asked", "supported", "given"),
    [
        ("medium", ["low", "medium", "high"], "medium"),
        ("max", ["high", "xhigh", "low"], "xhigh"),
        ("medium", ["low", "high"], "low"),
        ("minimal", ["max", "high"], "high"),
        ("off", ["low", "high"], "off"),
    ],
)
def test_an_effort_is_the_most_supported_up_to_it_else_the_least(asked, supported, given):
    assert clamp_effort(asked, supported) == given


@pytest.mark.parametrize("supported", [[], ["turbo"]])
def test_a_model_without_known_efforts_gets_none(supported):
    assert clamp_effort("high", supported) is None
    assert clamp_effort("off", supported) is None


@pytest.mark.parametrize(
    ("asked", "supported", "raised"),
    [
        ("high", ("low", "high", "max"), "max"),
        ("medium", ("low", "high"), "high"),
        ("low", ("high", "xhigh"), "xhigh"),
        ("off", ("low", "high"), "low"),
        ("high", ("low", "high"), "high"),
        ("high", (), "high"),
    ],
)
def test_a_raised_effort_is_the_next_above_what_the_model_would_run_at(asked, supported, raised):
    assert raise_effort(asked, supported) == raised
