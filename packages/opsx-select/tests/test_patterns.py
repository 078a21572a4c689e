from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opsx_select import (
    Candidate,
    Globs,
    Policy,
    ProviderModels,
    SelectorSyntaxError,
    hit_counts,
    matches,
)


@pytest.mark.parametrize(
    ("selector", "model", "expected"),
    [
        ("GLM", "zai/glm-5.3", True),
        ("zhipu", "zhipu-coding-plan/glm-5.3", True),
        ("glm-5.3", "zai/GLM-5-3-flash", True),
        ("glm-5.3", "zai/glm-5.30", False),
        ("glm-3", "zai/glm-5.3", False),
        ("zai-glm", "zai/glm-5.3", False),
        ("mini", "google/gemini-3", False),
        ("...", "zai/glm-5.3", False),
        ("glm*", "zai/glm-5.3", True),
        ("za*", "zai/glm-5.3", True),
        ("lm*", "zai/glm-5.3", False),
        ("zai*glm*", "zai/glm-5.3", False),
        ("zhipu*/glm*", "zhipu-coding-plan/glm-5.3", True),
        ("zai/glm-5.3", "zai/glm-5.3-flash", False),
        ("zai/glm-5.2[1m]", "zai/glm-5.2[1m]", True),
        ("zai/glm-?", "zai/glm-5", False),
        ("open*/glm*", "openrouter/z-ai/glm-5", False),
        ("z-ai/glm*", "openrouter/z-ai/glm-5", True),
        ("openrouter/z-ai/glm-5:free", "openrouter/z-ai/glm-5:free", True),
        (["qwen", "glm"], "zai/glm-5.3", True),
        ([], "zai/glm-5.3", False),
    ],
)
def test_selectors(selector, model, expected):
    assert matches(selector, *model.split("/", 1)) is expected


def test_a_colon_is_reserved_outside_commands_too():
    with pytest.raises(SelectorSyntaxError, match="colon"):
        Policy(selectors=["zhipu:glm"])


def test_globs_cover_the_whole_name_and_report_the_first_match():
    globs = Globs(["anthropic/claude-opus-*", "*OPUS*", "gpt-5"])
    assert globs.first("anthropic", "claude-opus-5") == 0
    assert globs.first("openrouter", "anthropic/claude-opus-5") == 1
    assert globs.first("openai", "gpt-5") == 2
    assert globs.first("openai", "gpt-5-mini") is None


def test_provider_models_anchor_a_bare_word_to_the_whole_id():
    listed = ProviderModels(["deepseek-flash", "r1*", "deep*/*-pro"])
    ids = ["DeepSeek-Flash", "deepseek-v4-flash", "deepseek-flash-2", "r1-zero", "v4-pro"]
    assert [listed.matches("deepseek", id) for id in ids] == [True, False, False, True, True]


def test_hits_are_counted_per_provider_largest_first():
    names = [("a", "glm-1"), ("z", "glm-1"), ("z", "glm-2"), ("k", "kimi")]
    models = [Candidate(provider=provider, id=id, tier="mid") for provider, id in names]
    assert list(hit_counts("glm*", models).items()) == [("z", 2), ("a", 1)]


def test_many_stars_do_not_backtrack():
    """A backtracking matcher would never return from this."""
    assert not matches("*a" * 200 + "*b", "p", "a" * 2000)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text("ab.*", max_size=7), st.text("ab./", max_size=7))
def test_a_glob_agrees_with_fnmatch(pattern, id):
    assert Globs(f"p/{pattern}").matches("p", id) == fnmatchcase(id, pattern)
