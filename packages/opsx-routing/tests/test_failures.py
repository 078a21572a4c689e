"""What errors teach, in the words that real providers use."""

import json
from pathlib import Path

import pytest

from opsx_routing.failures import Lesson, lesson

ERRORS = json.loads(Path(__file__).with_name("provider_errors.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("error", ERRORS, ids=lambda error: error["text"][-30:])
def test_each_real_error_has_its_lesson(error):
    learnt = lesson(error["status"], error["text"])

    found = (learnt.kind, learnt.whole_provider) if learnt else (None, False)
    assert found == (error["kind"], error["whole_provider"])


def test_a_stated_reset_is_honoured_up_to_a_month():
    assert lesson(429, "Slow down.", retry_after=20) == Lesson("passing", 20)
    assert lesson(429, "Slow down.", retry_after=4 * 3600) == Lesson("spent", 4 * 3600)
    assert lesson(429, "Slow down.", retry_after=1e12).seconds == 32 * 24 * 3600


def test_the_status_counts_before_the_words():
    assert lesson(503, "The model does not exist, or its quota is spent").kind == "passing"
    assert lesson(413, "Usage limit") is None
    assert lesson(429, "Too many tokens: the prompt is too long for your rate").kind == "passing"


def test_omps_classification_needs_no_known_words():
    assert lesson(400, "Das geht nicht", ["usage_limit"]).kind == "spent"
    assert lesson(403, "Das geht nicht", ["account_policy"]).kind == "not_allowed"
    assert lesson(None, "Das geht nicht", ["transient"]).kind == "passing"
    assert lesson(404, "Das geht nicht", ["stale_item"]) is None


def test_a_models_name_is_not_taken_for_a_fault_of_the_request():
    assert lesson(400, "The model glm-vision-2 does not exist").kind == "not_allowed"
