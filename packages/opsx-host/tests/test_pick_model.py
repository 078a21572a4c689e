"""`/pick-model`: selectors, scopes, subcommands and completion."""

import pytest

from opsx_catalog import read_models
from opsx_host.session import effects

TOP, HIGH, MID, LOW = (
    f"plan/{id}" for id in ("claude-fable-5-1", "glm-5.2", "gemini-3.8-flash", "gpt-5.4-nano")
)
USUAL = {"smol": MID, "default": HIGH, "slow": TOP, "vision": TOP}
SOL, TERRA = "metered/gpt-5.6-sol", "metered/gpt-5.6-terra"


@pytest.fixture
def started(host):
    host.start()
    host.effects.clear()
    return host


@pytest.mark.parametrize("text", ["metered", "all:METERED", "gpt-5.6*", "met*/gpt*", "sol terra"])
def test_a_selector_narrows_every_role_even_to_metered_models(started, text):
    started.command(text)

    assert started.roles == {"smol": TERRA, "default": TERRA, "slow": SOL, "vision": TERRA}
    assert started.model["main"] == TERRA
    assert "moved to metered billing" in started.warnings[0]


def test_plans_still_come_first_within_a_selector(started):
    started.command("gpt")
    assert started.roles == {"smol": LOW, "default": LOW, "slow": LOW, "vision": TERRA}


def test_a_constraint_outlives_refresh_and_a_restart_but_not_reset(started):
    started.command("glm")
    started.command("refresh")
    started.start("restart")
    started.command("refresh")
    assert started.roles == dict.fromkeys(("smol", "default", "slow"), HIGH)

    started.command("reset")
    assert started.roles == USUAL


def test_a_selector_replaces_the_last_and_a_new_session_has_none(started):
    started.command("glm")
    started.command("smol:nano")
    assert started.roles == USUAL | {"smol": LOW}

    started.start("new")
    assert started.roles == USUAL


@pytest.mark.parametrize(
    ("text", "moved", "scope"),
    [
        ("smol:nano", {"smol": LOW}, "smol"),
        ("Coder:nano", {"smol": LOW}, "smol"),
        ("task:nano", {"smol": LOW}, "task"),
        ("reviewer:nano", {"default": LOW}, "default"),
        ("SMOL,planner:nano", {"smol": LOW, "default": LOW}, "smol,default"),
        ("advisor:nano", {"slow": LOW}, "advisor"),
        ("vision:sol", {"vision": SOL}, "vision"),
    ],
)
def test_a_scope_narrows_its_tier_slots_alone(started, text, moved, scope):
    status = started.command(text).splitlines()[0]

    assert started.roles == USUAL | moved
    assert status.endswith(f"scope={scope})")


def test_roles_redirected_into_one_slot_move_together(host):
    host.opsx_yml("model_role_tiers: {slow: high}")
    host.start()
    host.command("slow:nano")

    assert host.roles == USUAL | {"slow": LOW, "default": LOW}


def test_a_scope_elsewhere_keeps_the_users_own_main_model(started):
    started.model["main"] = SOL
    report = started.command("smol:nano")

    assert started.model["main"] == SOL
    assert f"main session → {SOL} (metered · top)" in report


def test_a_constraint_lifts_only_the_pins_in_its_scope_until_reset(host):
    host.opsx_yml(f"agents: {{coder: {SOL}, planner: {SOL}}}")
    host.start()
    pinned = f"→ {SOL} (metered · top · pinned)"

    scoped = host.command("coder:nano")
    assert f"coder → {LOW} (plan · low · auto)" in scoped
    assert f"planner {pinned}" in scoped
    assert pinned not in host.command("glm")
    assert host.command("reset").count(pinned) == 2


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("nosuch", "matches nosuch; nothing changed. Available: plan(4), metered(1)."),
        ("slow:nosuch", "matches nosuch; nothing changed"),
        ("claude --china", "nothing changed. Available: plan(2)."),
        ("vision:glm", "No model that matches glm takes images"),
        ("sol", "is out of quota; nothing changed. The first window resets at"),
        ("task:glm*", "skips the role task"),
        ("smol:", "Expected a selector"),
        ("glm --no-china", 'Unknown option "--no-china"'),
        ("smol：glm", "full-width"),
        ("reset now", "Usage: /pick-model"),
        ("why nosuch", "No model matches nosuch"),
    ],
)
def test_an_error_names_its_cause_and_keeps_the_last_constraint(host, text, error):
    host.opsx_yml("model_role_tiers: {task: skip}")
    host.set_usage("metered", host.limit(1, modelId="gpt-5.6-sol"))
    host.start()
    host.command("smol:nano")
    host.effects.clear()

    assert error in host.command(text)
    assert [(type(e), e.level) for e in host.effects] == [(effects.Notify, "error")]
    assert "constraint: selectors=nano · scope=smol" in host.command("choices")


@pytest.mark.parametrize("text", ["zhipu:glm", "zhipu:glm*", "smlo:glm", "glm zhipu:glm"])
def test_a_stray_colon_is_an_error_that_lists_every_role(started, text):
    error = started.command(text)

    listed = set(error.splitlines()[-1].removeprefix("Roles: ").split(", "))
    assert listed >= {*started.setup.role_ids, "coder", "reviewer", "proposal-reviewer", "all"}
    assert started.seen(effects.SetRoles) == []


def test_a_colon_after_a_slash_belongs_to_the_id(host):
    host.models["plan"].append(host.row("glm-5.3:free"))
    host.start()
    host.command("smol:plan/glm-5.3:free")

    assert host.roles["smol"] == "plan/glm-5.3:free"


def test_designer_is_a_role_only_where_the_host_has_it(started):
    assert '"designer" is not a role' in started.command("designer:nano")

    started.configure(role_ids=(*started.setup.role_ids, "designer"))
    started.command("designer:nano")
    assert started.roles == USUAL | {"default": LOW}


def test_looking_changes_nothing(started):
    started.set_usage("plan", started.limit(1))
    for text in ("", "CHOICES", "why", "why glm"):
        started.command(text)

    assert {type(effect) for effect in started.effects} == {effects.Notify}


def test_refresh_asks_omp_for_fresh_quota_first(started):
    started.command("refresh")
    assert started.effects[0] == effects.Fetch("usage")


def test_update_stores_scores_that_this_and_later_sessions_use(started):
    started.catalogue = read_models([{"provider": "any", "id": "gpt-5.6-terra", "int": 41}])
    assert "score 42.3" in started.command("why terra")

    assert started.command("update") == "Rebuilt tier data from 1 catalogue rows."
    assert "score 41]" in started.command("why terra")
    started.start("new")
    assert "score 41]" in started.command("why terra")


def test_an_update_without_scores_keeps_the_old_ones(started):
    assert "tier data was not updated" in started.command("update")

    started.start("new")
    assert started.roles == USUAL


def test_damaged_stored_scores_give_a_warning_and_the_bundled_ones(host):
    (host.agent_dir / "opsx").mkdir()
    (host.agent_dir / "opsx" / "snapshot.json").write_text("{")
    host.start()

    assert host.roles == USUAL
    assert "Using the bundled scores" in host.warnings[0]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("re", ["refresh", "reset", "reviewer:"]),
        ("GL", ["glm-5.2"]),
        ("metered/", [SOL, TERRA]),
        ("smol:gl", ["smol:glm-5.2"]),
        ("smol,de", ["smol,default:"]),
        ("glm --", ["glm --china"]),
        ("glm me", ["glm metered"]),
        ("why plan/gl", [f"why {HIGH}"]),
        ("reset", []),
        ("reset ", []),
    ],
)
def test_completion_offers_what_may_stand_there(started, typed, offered):
    assert started.complete(typed) == offered


def test_completion_offers_an_excluded_model_only_to_why(host):
    host.opsx_yml("excluded_providers: [metered]")
    host.start()

    assert host.complete("met") == []
    assert host.complete("why met") == [f"why {SOL}", f"why {TERRA}"]
