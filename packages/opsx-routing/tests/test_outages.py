import pytest

from opsx_routing import Outages


@pytest.mark.parametrize(
    ("status", "message", "avoided", "minutes"),
    [
        (404, "", "p/vendor/a", 360),
        (403, "Model not available in your region", "p/vendor/a", 360),
        (429, "", "p/vendor/a", 5),
        (None, "Usage limit reached", "p/vendor/a", 5),
        (403, "", "p/vendor/a", 30),
        (529, "", "p/vendor/a", 1),
        (401, "", "p", 30),
        (400, "Insufficient Balance", "p", 360),
        (None, "fetch failed", "p", 2),
    ],
)
def test_an_error_counts_against_its_model_or_provider_for_a_while(
    status, message, avoided, minutes
):
    outages = Outages().failed("p/vendor/a", status, message, now=100)

    assert outages.unreachable(99 + minutes * 60) == {avoided}
    assert outages.unreachable(100 + minutes * 60) == set()


def test_an_error_that_is_the_requests_fault_teaches_nothing():
    assert Outages().failed("p/a", 400, "prompt is too long", 0).unreachable(1) == set()


def test_two_failing_models_count_against_their_provider_while_both_fail():
    outages = Outages().failed("p/a", 429, "", 0).failed("p/b", 429, "", 200)

    assert outages.unreachable(250) == {"p", "p/a", "p/b"}
    assert outages.unreachable(350) == {"p/b"}


def test_missing_models_say_nothing_about_their_provider():
    outages = Outages().failed("p/a", 404, "", 0).failed("p/b", 404, "", 0)
    assert outages.unreachable(1) == {"p/a", "p/b"}


def test_an_answer_clears_its_model_and_provider_and_nothing_else():
    outages = Outages().failed("p/a", 429, "", 0).failed("p/b", 401, "", 0)
    outages = outages.failed("q/a", 429, "", 0)

    assert outages.answered("p/a").unreachable(1) == {"q/a"}
