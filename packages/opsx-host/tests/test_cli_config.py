"""`opsx config`."""

import json
import tomllib
from importlib.resources import files


def test_check_passes_a_clean_file_and_no_file(host, opsx):
    clean = opsx("config", "check")
    (host.agent_dir / "opsx.yml").unlink()
    absent = opsx("config", "check")

    assert (clean.exit_code, absent.exit_code) == (0, 0)
    assert clean.stdout == f"No problems in {host.agent_dir / 'opsx.yml'}.\n"
    assert absent.stdout == "No opsx.yml; the defaults apply.\n"


def test_check_locates_each_problem_and_exits_1(host, opsx):
    path = host.opsx_yml("china: true\npayg_last_resrot: false\n")
    text, as_json = opsx("config", "check"), opsx("config", "check", "--json")
    report = json.loads(as_json.stdout)

    assert (text.exit_code, as_json.exit_code) == (1, 1)
    assert text.stdout.startswith(f"{path}:2: payg_last_resrot: Unknown key.")
    assert report["files"] == [str(host.agent_dir / "opsx.yml"), str(path)]
    (found,) = report["diagnostics"]
    assert (found["path"], found["line"], found["key"]) == (str(path), 2, "payg_last_resrot")


def test_show_merges_both_layers_and_warns_on_stderr(host, opsx):
    host.opsx_yml("china: yes\nquality_preference: best\n")
    result = opsx("config", "show", "--json")
    shown = json.loads(result.stdout)

    assert (shown["china"], shown["plan_providers"]) == (True, ["plan"])
    assert shown["quality_preference"] == "balanced"
    assert "quality_preference" in result.stderr


def test_what_show_prints_is_a_valid_file_with_the_same_meaning(host, opsx):
    host.opsx_yml('agents: {coder: slow}\ntiers: [{pattern: "*x*", tier: top}]\nbudget: {usd: off}')
    shown = opsx("config", "show").stdout
    host.opsx_yml(shown)

    assert opsx("config", "check").exit_code == 0
    assert opsx("config", "show").stdout == shown


def test_the_schema_covers_every_key_that_show_prints(opsx):
    schema, shown = (json.loads(opsx("config", word).stdout) for word in ("schema", "show"))
    assert set(schema["properties"]) >= set(shown) > {"agents", "speed_aware"}


def test_problems_are_worded_in_chinese_and_json_stays_english(host, opsx):
    path = host.opsx_yml("language: zh\nchina: []\npayg_last_resrot: false\n")
    found = json.loads(opsx("config", "check", "--json").stdout)["diagnostics"]

    assert opsx("config", "check").stdout.splitlines() == [
        f"{path}:2: china: 应为布尔值，实际为列表。 请填 true 或 false。",
        f'{path}:3: payg_last_resrot: 未知的键。 是否想写 "payg_last_resort"？',
    ]
    assert found[1]["message"] == "Unknown key."
    assert set(found[1]) == {"path", "line", "key", "message", "fix", "severity"}


def test_the_message_table_has_every_phrase_of_the_config_package():
    own = files("opsx_config").joinpath("messages.toml").read_text("utf-8")
    table = files("opsx_render").joinpath("messages/config.toml").read_text("utf-8")

    assert tomllib.loads(table)["en"] == tomllib.loads(own)
