"""`china`, and the two regional doors to one Zhipu account."""

import pytest

DOMESTIC, ABROAD = "zhipu-coding-plan", "zai"


@pytest.fixture
def twins(host):
    host.models = {name: [host.row("glm-5.3", image=True)] for name in (DOMESTIC, ABROAD)}
    host.same_keys = [(DOMESTIC, ABROAD)]
    return host


def offered(host, command="choices"):
    return {line.split()[0] for line in host.command(command).splitlines() if "[plan]:" in line}


def test_china_in_the_file_holds_on_every_path_and_shows_in_the_status(host):
    host.opsx_yml("china: true")
    host.start()
    assert host.roles["slow"] == "plan/glm-5.2"

    for command in ("choices", "plan", "refresh", "reset"):
        assert "china=on" in host.command(command).splitlines()[0]
        assert set(host.roles.values()) == {"plan/glm-5.2", "plan/gemini-3.8-flash"}
    assert "nothing changed" in host.command("claude")


def test_the_flag_holds_until_reset(host):
    host.start()
    host.command("--china")
    host.command("refresh")
    assert host.roles["slow"] == "plan/glm-5.2"

    assert "china" not in host.command("reset")
    assert host.roles["slow"] == "plan/claude-fable-5-1"


def test_the_projects_false_beats_the_global_true(host):
    host.opsx_yml("plan_providers: [plan]\nchina: true", project=False)
    host.opsx_yml("china: false")
    host.start()

    assert host.roles["slow"] == "plan/claude-fable-5-1"


def test_under_a_scope_china_leaves_the_other_slots_their_whole_pool(host):
    host.opsx_yml("china: true")
    host.start()
    host.command("smol:nano glm")

    assert (host.roles["smol"], host.roles["slow"]) == ("plan/glm-5.2", "plan/claude-fable-5-1")


@pytest.mark.parametrize(
    ("china", "kept", "gone", "label"),
    [(False, ABROAD, DOMESTIC, "Z.AI"), (True, DOMESTIC, ABROAD, "Zhipu")],
)
def test_one_key_leaves_one_door_in_the_pool_and_the_widget(twins, china, kept, gone, label):
    twins.models[gone].append(twins.row("glm-5.3-flash"))
    twins.set_usage(DOMESTIC, twins.limit(0.25))
    twins.set_usage(ABROAD, twins.limit(0.25))
    twins.opsx_yml(f"china: {china}")
    twins.start()

    assert set(twins.roles.values()) == {f"{kept}/glm-5.3"}
    assert f"{gone} → collapsed (same account; keeping {kept})" in twins.command("choices")
    assert twins.widgets["opsx-quota"] == (f"{label}: 5h 75% left",)


def test_different_keys_keep_both_doors_until_a_login_makes_them_equal(twins):
    twins.same_keys = []
    twins.set_usage(DOMESTIC, twins.limit(0.25))
    twins.set_usage(ABROAD, twins.limit(0.5))
    twins.start()

    assert offered(twins) == {DOMESTIC, ABROAD}
    assert set(twins.widgets["opsx-quota"]) == {"Zhipu: 5h 75% left", "Z.AI: 5h 50% left"}

    twins.same_keys = [(DOMESTIC, ABROAD)]
    assert offered(twins, "refresh") == {ABROAD}
    assert twins.widgets["opsx-quota"] == ("Z.AI: 5h 50% left",)


@pytest.mark.parametrize(
    "text",
    ["model_allowlist: [zhipu*/*]", "excluded_providers: [zai]", "provider_models: {zai: [x]}"],
)
def test_a_door_that_is_alone_in_the_pool_stays(twins, text):
    twins.opsx_yml(text)
    twins.start()

    assert offered(twins) == {DOMESTIC}
    assert "collapsed" not in twins.command("choices")


def test_a_door_without_a_report_borrows_its_twins(twins):
    twins.set_usage(ABROAD, twins.limit(1))
    twins.opsx_yml("china: true")
    twins.start()

    assert twins.roles == {}


def test_a_pin_reaches_the_collapsed_door_and_a_selector_does_not(twins):
    twins.opsx_yml(f"agents: {{coder: {DOMESTIC}/glm-5.3}}")
    twins.start()

    assert f"coder → {DOMESTIC}/glm-5.3" in twins.command("choices")
    assert "nothing changed. Available: zai(1)." in twins.command("zhipu")


def test_slots_outside_a_scope_use_the_same_door(twins):
    twins.start()
    twins.command("smol:glm --china")

    assert set(twins.roles.values()) == {f"{DOMESTIC}/glm-5.3"}
