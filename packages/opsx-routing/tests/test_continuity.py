import pytest

from opsx_routing import Difficulty, classify, may_switch


def switches(incumbent, difficulty, *, stalled=False, available=True):
    return may_switch(
        incumbent_band=incumbent,
        difficulty=difficulty,
        weight=0.6,
        stalled=stalled,
        incumbent_available=available,
    )


@pytest.mark.parametrize("prompt", ["prove that the lock is fair", "fix the race condition"])
def test_a_confident_hard_prompt_unseats_a_warm_low_model(prompt):
    assert switches("simple", classify(prompt))


@pytest.mark.parametrize("previous", [None, "reasoning"])
@pytest.mark.parametrize("incumbent", ["simple", "reasoning"])
def test_thanks_moves_nothing(incumbent, previous):
    assert not switches(incumbent, classify("thanks", previous=previous))


@pytest.mark.parametrize(
    ("incumbent", "band", "confidence", "expected"),
    [
        ("standard", "complex", 0.6, True),
        ("standard", "complex", 0.59, False),
        ("complex", "complex", 1, False),
        ("complex", "simple", 1, False),
        (None, "simple", 1, False),
        (None, "standard", 1, False),
        (None, "complex", 1, True),
    ],
)
def test_only_a_confident_strict_rise_switches(incumbent, band, confidence, expected):
    assert switches(incumbent, Difficulty(band, 0.5, confidence)) is expected


def test_without_a_band_only_a_stall_or_a_lost_model_switches():
    assert not switches("reasoning", None)
    assert switches("reasoning", None, stalled=True)
    assert switches("reasoning", None, available=False)
