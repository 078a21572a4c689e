"""A provider's own router, declared in `provider_auto`."""

import pytest

TOP, HIGH = "plan/claude-fable-5-1", "plan/glm-5.2"
DECLARED = "provider_auto: {Cursor: DEFAULT}\nprovider_auto_tiers: {cursor: top}\n"


def roles_under(host, text):
    host.opsx_yml(text)
    host.start("new")
    return host.roles


@pytest.fixture(autouse=True)
def cursor(host):
    host.models["cursor"] = [host.row("default", 0, 0)]


def test_an_undeclared_router_is_never_picked(host):
    assert roles_under(host, "model_allowlist: [cursor/*]") == {}


def test_a_sentinel_is_the_backup_for_a_real_model_of_its_tier(host):
    assert roles_under(host, DECLARED)["slow"] == TOP

    host.set_usage("plan", host.limit(1, modelId="claude-fable-5-1"))
    host.command("refresh")

    assert host.roles["slow"] == "cursor/default"
    assert any("auto, declared tier=top" in line for line in host.log)


def test_without_a_declared_tier_a_sentinel_is_mid(host):
    del host.models["plan"][2]
    assert roles_under(host, "provider_auto: {cursor: default}")["smol"] == "cursor/default"


def test_a_sentinel_keeps_its_place_beside_its_providers_model_of_that_tier(host):
    host.models["cursor"].append(host.row("gpt-5.6-sol"))
    roles_under(host, DECLARED)

    assert "cursor [plan]: top→default  top→gpt-5.6-sol" in host.command("choices")


def test_provider_models_can_leave_nothing_but_the_sentinel(host):
    host.models = {"cursor": [host.row("default", 0, 0), host.row("gpt-5.6-sol")]}
    roles = roles_under(host, DECLARED + "provider_models: {cursor: [default]}")

    assert set(roles.values()) == {"cursor/default"}


@pytest.mark.parametrize(
    "obstacle", ["model_allowlist: [plan/*]", "plan_providers_remove: [cursor]"]
)
def test_a_sentinel_is_subject_to_the_allowlist_and_the_billing_class(host, obstacle):
    del host.models["plan"][0]

    assert roles_under(host, DECLARED)["slow"] == "cursor/default"
    assert roles_under(host, DECLARED + obstacle)["slow"] == HIGH


def test_a_spent_sentinel_drops_out_and_has_not_drifted(host):
    del host.models["plan"][0]
    host.set_usage("cursor", host.limit(1))

    assert roles_under(host, DECLARED)["slow"] == HIGH
    assert not any("provider_auto" in warning for warning in host.warnings)


def test_a_renamed_sentinel_is_warned_of_at_the_start_and_on_a_refresh(host):
    host.models["cursor"] = [host.row("auto-2", 0, 0)]
    roles_under(host, DECLARED)
    host.command("refresh")

    assert len(host.warnings) == 2
    assert all("provider_auto names cursor/default" in w.lower() for w in host.warnings)


def test_a_provider_that_is_not_logged_in_has_not_drifted(host):
    del host.models["cursor"]
    roles_under(host, DECLARED)

    assert host.warnings == []
