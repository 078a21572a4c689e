import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from opsx_select.cli import MAX_BYTES, main

MODELS = [
    {"provider": "zai", "id": "glm", "tier": "mid", "billing": "plan", "sentinel": None},
    {"provider": "deepseek", "id": "pro", "tier": "high", "billing": "payg"},
]


def run(document, *arguments):
    data = document if isinstance(document, bytes) else json.dumps(document)
    return CliRunner().invoke(main, arguments, input=data, catch_exceptions=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_in_a_file_is_ranked(tmp_path, encoding):
    path = tmp_path / "models.json"
    path.write_text(json.dumps(MODELS), encoding=encoding)
    result = run(b"", str(path), "--tier", "high", "--json")
    output = json.loads(result.stdout)
    assert (result.exit_code, output["pick"]["model"]) == (0, "zai/glm")
    assert [c["model"] for c in output["ranking"]] == ["zai/glm", "deepseek/pro"]
    assert [(loss["on"], loss["to"]) for loss in output["losses"]] == [("billing", "zai/glm")]


def test_an_object_carries_tier_and_policy_and_the_option_wins():
    request = {"candidates": MODELS, "tier": "high", "policy": {"payg_last_resort": False}}
    assert json.loads(run(request).stdout)["pick"]["id"] == "pro"
    assert json.loads(run(request, "--tier", "mid").stdout)["pick"]["id"] == "glm"


def test_no_pick_exits_1_and_still_explains():
    result = run([{**MODELS[0], "remaining": 0, "resets_at": 99}], "--tier", "mid")
    output = json.loads(result.stdout)
    assert (result.exit_code, output["pick"], output["earliest_reset"]) == (1, None, 99)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (b"", "empty"),
        (b"[{", "line 1 column 3"),
        (b'["\xe9"]', "UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"tier": "mid", "tier": "top"}', "appears twice"),
        (3, "a list of candidates"),
        ({}, "candidates must be a list"),
        ([3], "candidates[0] must be an object"),
        ([{"id": "x", "tier": "mid"}], "candidates[0]: provider is missing"),
        ([MODELS[0], {**MODELS[1], "cost": float("nan")}], "candidates[1]: deepseek/pro: cost"),
        ([{**MODELS[0], "cost": None}], "cost must be a finite number"),
        ([{**MODELS[0], "biling": "plan"}], "did you mean 'billing'?"),
        ({"candidates": [], "tier": "ultra"}, "tier must be one of"),
        ({"candidates": [], "policy": {"china": "no"}}, "policy: china must be"),
        (MODELS, "pass --tier"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_exits_2_and_names_the_cause(document, message):
    result = run(document)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_size_limit_is_exact():
    assert run(b"[]".ljust(MAX_BYTES), "--tier", "mid").exit_code == 1
    assert "16 MiB" in run(b"[]".ljust(MAX_BYTES + 1), "--tier", "mid").stderr


def test_the_library_loads_without_the_commands_dependencies():
    code = "import sys, opsx_select; print({'click', 'cattrs'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
