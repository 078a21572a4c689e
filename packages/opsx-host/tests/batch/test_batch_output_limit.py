"""No request asks for more output than its model can write."""

import pytest

# A reasoning model of each vendor that writes at most 32,000 tokens.
MODELS = {"anthropic": "claude-opus-4-1", "openai": "gpt-5.3-codex-spark"}
FIELDS = {"anthropic": "max_tokens", "openai": "max_output_tokens"}


def sent(vendor):
    return [request[FIELDS[vendor.name]] for request in vendor.last.requests.values()]


def test_a_reviews_default_is_lowered_to_the_limit(project, vendor):
    project.change("add-login")

    project.batch("submit", "add-login", "--model", MODELS[vendor.name], "--yes")

    assert sent(vendor) == [32_000]


@pytest.mark.parametrize("work", ["review", "prompts"])
def test_the_option_may_reach_the_limit_and_not_pass_it(project, vendor, work):
    project.change("add-login")
    args = project.prompts("a") if work == "prompts" else ("submit", "--all", "--yes")
    args += ("--model", MODELS[vendor.name], "--max-tokens")

    refused = project.batch(*args, 32_001, code=2)

    assert "at most 32,000 tokens" in refused.stderr
    assert vendor.calls == []
    project.batch(*args, 32_000)
    assert sent(vendor) == [32_000]


def test_a_prompt_above_the_limit_is_refused_by_its_line(project, vendor):
    args = project.prompts("a", max_tokens=40_000)

    refused = project.batch(*args, "--model", MODELS[vendor.name], code=2)

    assert "line 1" in refused.stderr
    assert "at most 32,000 tokens" in refused.stderr
    assert vendor.calls == []


def test_a_model_that_the_catalogue_lacks_gets_what_was_asked(project, vendor):
    args = project.prompts("a", max_tokens=500_000)

    project.batch(*args, "--model", "next-year", "--price", "1/2")

    assert sent(vendor) == [500_000]
