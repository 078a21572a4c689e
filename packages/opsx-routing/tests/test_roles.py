import pytest

from opsx_routing import ROLES, role_tier, scope_words, work_table

TABLE = work_table()


def test_the_written_roles_aim_for_mid_high_top_and_high():
    tiers = {role: role_tier(role, TABLE, {}) for role in ROLES}
    assert tiers == {"smol": "mid", "default": "high", "slow": "top", "vision": "high"}


@pytest.mark.parametrize(
    ("role", "like"),
    [("task", "smol"), ("commit", "smol"), ("plan", "default"), ("advisor", "slow")],
)
def test_every_other_role_shares_a_slot_with_a_written_one(role, like):
    assert role_tier(role, TABLE, {}) == role_tier(like, TABLE, {})


def test_default_follows_the_planning_row():
    assert role_tier("default", TABLE | {"planning": TABLE["critique"]}, {}) == "top"


def test_a_role_can_be_redirected_or_skipped():
    redirects = {"slow": "high", "smol": "skip"}
    assert role_tier("slow", TABLE, redirects) == "high"
    assert role_tier("smol", TABLE, redirects) is None


def test_vision_can_only_be_skipped():
    assert role_tier("vision", TABLE, {"vision": "low"}) == "high"
    assert role_tier("vision", TABLE, {"vision": "skip"}) is None


def test_scope_words_are_the_hosts_roles_and_the_agents_names():
    assert scope_words(["default", "designer"]) == {
        "default": "default",
        "designer": "designer",
        "coder": "smol",
        "planner": "planner",
        "reviewer": "default",
        "code-reviewer": "default",
        "proposal-reviewer": "default",
    }
