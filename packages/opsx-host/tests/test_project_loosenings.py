"""A session says when the project's `opsx.yml` lets more be spent than the user's own."""

import pytest

OWN = "plan_providers: [plan]\npayg_providers: [metered]\n"


def warnings_of(host, project, own=""):
    host.opsx_yml(OWN + own, project=False)
    host.opsx_yml(project)
    host.start()
    return [text for text in host.warnings if "This project's" in text]


@pytest.mark.parametrize(
    ("own", "project", "says"),
    [
        ("", "budget: {usd: 26}", "raises budget.usd from $25.00 to $26.00"),
        ("budget: {usd: 0}", "budget: {usd: 1}", "raises budget.usd from $0.00 to $1.00"),
        ("", "budget: {session_usd: off}", "removes the budget.session_usd cap of $25.00"),
        ("budget: {tokens: 1k}", "budget: {tokens: 2k}", "budget.tokens from 1,000 to 2,000"),
        ("", "agents: {coder: gpt-5.6-sol}", "pins coder to the billed model metered/gpt-5.6-sol"),
        ("", "plan_providers: [plan, metered]", "counts metered as a plan"),
        ("plan_providers_remove: [plan]", "plan_providers_remove: []", "counts plan as a plan"),
    ],
)
def test_a_loosening_is_named(host, own, project, says):
    [warning] = warnings_of(host, project, own)
    assert says in warning


@pytest.mark.parametrize(
    ("own", "project"),
    [
        ("", "budget: {usd: 25, tokens: 5, warn_at: 1}"),
        ("budget: {usd: off}", "budget: {usd: 1000}"),
        ("budget: {usd: 100}", "china: false"),
        ("", "agents: {coder: plan/glm-5.2, planner: slow}"),
        ("agents: {coder: gpt-5.6-sol}", "agents: {coder: gpt-5.6-sol}"),
        ("", "plan_providers: [plan, absent]"),
    ],
)
def test_what_is_no_looser_than_the_users_own_settings_goes_unremarked(host, own, project):
    assert warnings_of(host, project, own) == []


def test_several_make_one_warning_that_is_not_repeated(host):
    [warning] = warnings_of(host, "budget: {usd: off}\nagents: {coder: gpt-5.6-sol}")
    assert "removes" in warning and "pins" in warning

    host.spawn("coder")
    host.restart()
    host.prompt("hello")

    assert host.warnings.count(warning) == 1
