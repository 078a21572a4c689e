"""Exports, the README's example and the cost of importing."""

import doctest
import json
import subprocess
import sys
from pathlib import Path

import pytest

from opsx_config import Config, as_data, json_schema

EVERY_KEY = Path(__file__).with_name("every_key.yml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "",
        EVERY_KEY,
        "budget: {usd: off, tokens: off}",
        "budget: {usd: 1.2340}",
        "budget: {usd: 0.12345678901234567890123}",
    ],
)
def test_loading_the_data_gives_the_same_config(clean, text):
    config = clean(text)
    assert clean(json.dumps(as_data(config))) == config


def test_the_data_has_the_shape_of_the_file(clean):
    data = as_data(
        clean("budget: {usd: $2.50, session_usd: no}\nwork_routing: {planning: {tier: top}}")
    )
    assert (data["budget"]["usd"], data["budget"]["session_usd"]) == (2.5, "off")
    assert data["work_routing"] == {
        "profile": "cascade",
        "planning": {"tier": "top", "effort": None},
    }


def test_the_schema_is_json_and_gives_every_default():
    schema = json.loads(json.dumps(json_schema()))
    current = {key: value for key, value in schema["properties"].items() if "x-merge" in value}
    assert {key: value["default"] for key, value in current.items()} == as_data(Config())
    assert schema["additionalProperties"] is False


def test_the_parser_is_not_imported_without_a_file(tmp_path):
    script = (
        "import sys, pathlib, opsx_config;"
        "opsx_config.load([pathlib.Path('absent.yml')]);"
        "print('strictyaml' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).strip() == b"False"


def test_the_readme_example_runs(tmp_path, monkeypatch):
    readme = Path(__file__).resolve().parents[1] / "README.md"
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(readme), module_relative=False, encoding="utf-8")
    assert result.attempted > 0
    assert result.failed == 0
