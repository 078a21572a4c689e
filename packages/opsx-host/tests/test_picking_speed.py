"""`zai` is dearer than `plan` within a price band, and `cursor` is in the next band."""

import json
import sqlite3

import pytest

HIGH = "plan/glm-5.2"


def roles_under(host, text):
    host.opsx_yml(text)
    host.start("new")
    return host.roles


@pytest.fixture(autouse=True)
def rivals(host):
    host.models["zai"] = [host.row("glm-5.2", 5, 25)]
    host.models["cursor"] = [host.row("glm-5.2", 10, 50)]
    host.measure({HIGH: 40, "zai/glm-5.2": 80, "cursor/glm-5.2": 160})


@pytest.mark.parametrize(
    ("settings", "pick"),
    [
        ("{}", "zai/glm-5.2"),
        ("{mode: aggressive}", "cursor/glm-5.2"),
        ("{min_samples: 21}", HIGH),
        ("{enabled: false}", HIGH),
    ],
)
def test_speed_decides_within_a_price_band_or_across_them(host, opsx, settings, pick):
    assert roles_under(host, f"speed_aware: {settings}")["default"] == pick

    (host.cwd / "models.json").write_text(json.dumps(host.rows()))
    outside = json.loads(opsx("pick", "--models", "models.json", "--json").stdout)
    assert outside["roles"]["default"]["model"] == pick


def test_an_unmeasured_model_is_last_in_its_band(host):
    host.measure({"zai/glm-5.2": 1})
    assert roles_under(host, "")["default"] == "zai/glm-5.2"


def test_the_log_shows_the_speed_and_the_report_does_not(host):
    host.start()

    assert any(line.endswith("speed=80tok/s)") for line in host.log)
    assert "tok/s" not in host.command("choices")


def test_a_reading_stands_for_five_minutes(host):
    host.start()
    host.measure({HIGH: 500})
    host.now += 299
    host.command("refresh")
    assert host.roles["default"] == "zai/glm-5.2"

    host.now += 1
    host.command("refresh")
    assert host.roles["default"] == HIGH


def test_a_broken_database_is_passed_over_with_one_warning(host):
    host.agent_db.write_text("not a database")

    assert roles_under(host, "")["default"] == HIGH
    [warning] = host.warnings
    assert "is damaged" in warning


@pytest.mark.parametrize("enabled", [True, False])
def test_the_database_is_opened_only_when_enabled(host, opsx, monkeypatch, enabled):
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda *a, **k: opened.append(str(a[0])) or connect(*a, **k)
    )
    roles_under(host, f"speed_aware: {{enabled: {enabled}}}")
    host.command("refresh")
    opsx("pick")

    modes = [name.partition("agent.db")[2] for name in opened if "agent.db" in name]
    assert modes == ["?mode=ro"] * 2 * enabled
