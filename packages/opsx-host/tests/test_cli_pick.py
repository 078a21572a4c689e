"""`opsx pick` and `opsx why`."""

import json
import sys
import time

import pytest

HIGH = "plan/glm-5.2"


@pytest.fixture
def files(host):
    """Saves the host's models and quota, and returns the options that name them."""
    host.now = time.time()

    def save(encoding="utf-8"):
        for name, key, data in (("m", "models", host.rows()), ("u", "reports", host.reports())):
            text = json.dumps({key: data}, indent=1)
            (host.cwd / f"{name}.json").write_text(text, encoding, newline="\r\n")
        return "--models", "m.json", "--usage", "u.json"

    return save


@pytest.fixture
def fake_omp(tmp_path):
    """Puts an omp on PATH that prints the given JSON for each command, and fails on any other."""

    def install(**answers):
        printed = {command: json.dumps(answer) for command, answer in answers.items()}
        program = tmp_path / "bin" / "omp"
        program.write_text(f"#!{sys.executable}\nimport sys\nprint({printed!r}[sys.argv[1]])\n")
        program.chmod(0o755)

    return install


def data(result):
    return json.loads(result.stdout)


def test_pick_prints_four_roles_and_four_agents(host, opsx, files):
    host.set_usage("plan", host.limit(0.2))
    result = opsx("pick", *files(), "--json")
    picked = data(result)

    assert (result.exit_code, list(picked)) == (0, ["roles", "agents", "ladder", "warnings"])
    assert list(picked["roles"]) == ["smol", "default", "slow", "vision"]
    assert list(picked["agents"]) == ["coder", "planner", "code-reviewer", "proposal-reviewer"]
    assert picked["agents"]["planner"] == {
        "model": HIGH,
        "tier": "high",
        "billing": "plan",
        "effort": "high",
        "reason": "tier=high, gap=0, remaining=0.80",
    }
    assert picked["warnings"] == []


def test_warnings_go_to_stderr_and_into_the_json(host, opsx, files):
    host.opsx_yml("chnia: true")
    result = opsx("pick", "glm", *files(), "--json")
    misspelt, vision, floor = data(result)["warnings"]

    assert 'Did you mean "china"?' in misspelt
    assert "vision(capability)" in vision
    assert "only high tier, because your pin, tier or selector" in floor
    assert result.stderr == f"⚠ {misspelt}\n⚠ {vision}\n⚠ {floor}\n"
    assert data(result)["roles"]["vision"] is None


def test_a_spent_plan_is_announced_and_nothing_left_exits_1(host, opsx, files):
    host.set_usage("plan", host.limit(1))
    assert "moved to metered billing" in opsx("pick", *files()).stderr

    host.set_usage("metered", host.limit(1))
    result = opsx("pick", *files(), "--json")

    assert result.exit_code == 1
    assert set(data(result)["roles"].values()) == {None}
    assert "The first window resets at" in result.stderr


@pytest.mark.parametrize(
    ("words", "slow"),
    [
        (["--china"], HIGH),
        (["slow:nano", "flash"], "plan/gemini-3.8-flash"),
        (["--provider", "Metered"], "metered/gpt-5.6-sol"),
    ],
)
def test_selectors_china_and_providers_narrow_a_file(opsx, files, words, slow):
    assert data(opsx("pick", *words, *files(), "--json"))["roles"]["slow"]["model"] == slow


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (["pick", "nosuch"], 1, "No eligible model matches nosuch"),
        (["pick", "zhipu:glm"], 2, '"zhipu" is not a role'),
        (["pick", "--provider", "pan"], 2, "Known: metered, plan."),
        (["why", "nosuch"], 1, "No model matches nosuch"),
        (["why", "a:b"], 2, "colon"),
    ],
)
def test_a_miss_exits_1_and_bad_usage_2(opsx, files, words, code, cause):
    result = opsx(*words, *files(), "--json")

    assert (result.exit_code, result.stdout) == (code, "")
    assert cause in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_read_the_same(host, opsx, files, encoding):
    host.set_usage("plan", host.limit(1, modelId="glm-5.2"))
    assert data(opsx("pick", *files(encoding), "--json")) == data(opsx("pick", *files(), "--json"))


@pytest.mark.parametrize("option", ["--models", "--usage"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), ("", "not plain JSON"), ("{,}", "line 1"), ("7", "expected")],
)
def test_a_bad_file_is_named_with_its_cause(host, opsx, option, content, cause):
    if content is not None:
        (host.cwd / "bad.json").write_text(content)
    result = opsx("pick", option, "bad.json")

    assert result.exit_code == 2
    assert "Cannot read bad.json" in result.stderr
    assert cause in result.stderr


def test_swapped_files_are_refused(host, opsx, files):
    host.set_usage("plan", host.limit(1))
    files()

    assert opsx("pick", "--models", "u.json").exit_code == 2
    assert opsx("pick", "--usage", "m.json").exit_code == 2


def test_a_file_past_the_limit_is_refused(host, opsx):
    with (host.cwd / "big.json").open("wb") as file:
        file.truncate(65 << 20)
    assert "larger than 64 MB" in opsx("pick", "--models", "big.json").stderr


def test_without_omp_a_labelled_example_is_shown_and_a_provider_replaces_it(opsx):
    example, named = opsx("pick"), opsx("pick", "--provider", "ZhipuCodingPlan")

    assert example.exit_code == 0
    assert "example subscriptions" in example.stderr
    assert "@slow → zhipu-coding-plan/glm-5.3 — plan · top" in named.stdout
    assert named.stderr == ""


def test_the_installed_omp_gives_models_and_quota(host, opsx, fake_omp):
    host.now = time.time()
    host.set_usage("plan", host.limit(1))
    fake_omp(models={"models": host.rows()}, usage={"reports": host.reports()})

    assert "@default → metered/gpt-5.6-terra" in opsx("pick").stdout


def test_an_omp_that_cannot_report_quota_still_gives_a_pick(host, opsx, fake_omp):
    fake_omp(models={"models": host.rows()})
    result = opsx("pick")

    assert f"@default → {HIGH}" in result.stdout
    assert "Quota counts as unknown" in result.stderr


def test_an_omp_that_prints_nonsense_is_named(opsx, fake_omp):
    fake_omp(models=7)
    result = opsx("pick")

    assert result.exit_code == 1
    assert "`omp models` failed" in result.stderr


def test_why_accounts_for_every_model_in_every_ranking(host, opsx, files):
    host.opsx_yml("agents: {coder: glm-5.2}\nprovider_models: {metered: [gpt-5.6-terra]}")
    contests = {tuple(c["seats"]): c for c in data(opsx("why", *files(), "--json"))["contests"]}
    planning = contests["@default", "planner"]

    assert (planning["tier"], planning["pick"]) == ("high", HIGH)
    assert [(s["model"], s["lost_on"]) for s in planning["ranking"] + planning["filtered"]] == [
        (HIGH, None),
        ("plan/claude-fable-5-1", "tier_axis"),
        ("plan/gemini-3.8-flash", "tier_axis"),
        ("plan/gpt-5.4-nano", "tier_axis"),
        ("metered/gpt-5.6-terra", "billing"),
        ("metered/gpt-5.6-sol", "provider_models"),
    ]
    assert planning["ranking"][4] == {
        "model": "metered/gpt-5.6-terra",
        "tier": "high",
        "tier_source": "score",
        "billing": "payg",
        "cost": 2.4,
        "score": 42.3,
        "remaining": None,
        "place": 5,
        "lost_on": "billing",
        "lost_to": HIGH,
        "detail": None,
    }
    assert (contests["coder",]["pick"], contests["coder",]["ranking"]) == (HIGH, [])


def test_why_names_the_model_that_supersedes_another(opsx):
    text = opsx("why", "glm-5.2", "--provider", "zai").stdout
    assert "superseded (zai/glm-5.3)" in text
