from types import SimpleNamespace

import pytest

from opsx_routing import CRITICS, Target, cascade, work_kind, work_table


def test_the_default_table_spends_least_on_mechanical_work_and_most_on_critique():
    assert work_table() == {
        "mechanical": Target("low", "low"),
        "investigation": Target("mid", "medium"),
        "implementation": Target("mid", "high"),
        "planning": Target("high", "high"),
        "critique": Target("top", "max"),
    }


def test_strong_first_raises_implementation_alone():
    assert work_table("strong-first") == work_table() | {"implementation": Target("high", "high")}


def test_an_override_changes_only_the_half_that_it_names_and_only_in_its_own_table():
    overrides = {
        "mechanical": SimpleNamespace(tier="mid", effort=None),
        "planning": SimpleNamespace(tier=None, effort="max"),
    }

    table = work_table("cascade", overrides)

    assert (table["mechanical"], table["planning"]) == (Target("mid", "low"), Target("high", "max"))
    assert work_table()["mechanical"] == Target("low", "low")


@pytest.mark.parametrize(
    ("asked", "kind"),
    [
        ("mechanical", "mechanical"),
        ("investigation", "investigation"),
        (None, "implementation"),
        ("critique", "implementation"),
        ("nonsense", "implementation"),
    ],
)
def test_a_coder_implements_unless_its_card_names_lighter_work(asked, kind):
    assert work_kind("coder", asked) == kind


def test_a_card_cannot_lower_a_critic_or_the_planner():
    assert [work_kind(critic, "mechanical") for critic in CRITICS] == ["critique", "critique"]
    assert work_kind("planner", "mechanical") == "planning"


def test_only_implementation_under_cascade_rises_with_each_rejection():
    rising = {
        (profile, kind): steps
        for profile in ("cascade", "strong-first")
        for kind in work_table()
        if (steps := cascade(profile, kind, 2))
    }

    assert rising == {("cascade", "implementation"): 2}
