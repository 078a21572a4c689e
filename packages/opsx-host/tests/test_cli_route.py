import json

import pytest

SIMPLE = "rename the variable tmp to total in cart.py"
HARD = "证明这个无锁队列是线性一致的，并逐步推理竞态条件"


@pytest.fixture
def route(host, opsx):
    (host.cwd / "models.json").write_text(json.dumps(host.rows()))
    return lambda *args, **options: opsx("route", "--models", "models.json", *args, **options)


@pytest.mark.parametrize(
    ("prompt", "band", "signal", "coder"),
    [(SIMPLE, "simple", "simple", "low"), (HARD, "reasoning", "reasoning", "top")],
)
def test_the_targets_are_those_that_a_session_dispatches(host, route, prompt, band, signal, coder):
    host.opsx_yml("difficulty_routing: {enabled: true}")
    host.start()
    host.prompt(prompt)

    data = json.loads(route(prompt, "--json").stdout)

    assert (data["band"], data["enabled"], data["warnings"]) == (band, True, [])
    assert 0 < data["score"] < 1
    assert data["confidence"] > 0.5
    assert signal in data["signals"]
    assert (data["targets"]["coder"], data["targets"]["code-reviewer"]) == (coder, "top")
    for agent, pick in data["agents"].items():
        assert host.model[host.dispatch(agent)[0]] == pick["model"]


def test_with_the_switch_off_it_says_that_omp_will_not_use_the_targets(route):
    result = route(*SIMPLE.split())

    assert result.exit_code == 0
    assert result.stdout.startswith("Band simple: score 0.0")
    assert "coder low plan/gpt-5.4-nano:high" in " ".join(result.stdout.split())
    assert "`difficulty_routing: {enabled: true}`" in result.stderr
    assert json.loads(route(SIMPLE, "--json").stdout)["enabled"] is False


def test_a_pinned_agent_has_no_target_and_a_skipped_role_no_row(host, route):
    host.opsx_yml("agents: {coder: plan/glm-5.2}\nmodel_role_tiers: {vision: skip}")

    targets = json.loads(route(SIMPLE, "--json").stdout)["targets"]

    assert targets["coder"] is None
    assert "@vision" not in targets


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_stdin_gives_the_same_however_it_was_saved(route, encoding):
    piped = route("-", "--json", input=f"{HARD}\r\n".encode(encoding))

    assert piped.stdout == route(HARD, "--json").stdout


@pytest.mark.parametrize(
    ("content", "error"), [(b" \n", "empty"), (b"x" * (17 << 20), "16 MB")], ids=["empty", "huge"]
)
def test_nothing_or_too_much_is_bad_usage(route, content, error):
    result = route("-", input=content)

    assert (result.exit_code, result.stdout) == (2, "")
    assert error in result.stderr


def test_a_follow_up_and_doubt_are_explained_in_the_users_language(host, route):
    assert "keep its band" in route("ok, go on").stdout
    host.opsx_yml("language: zh")

    assert "置信度太低" in route("Исправь ошибку в планировщике задач").stdout
