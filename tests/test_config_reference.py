"""docs/configuration.md says what the table of keys says."""

import json
import re
from pathlib import Path

import pytest

from opsx_config import json_schema, load

PAGE = (Path(__file__).parents[1] / "docs" / "configuration.md").read_text(encoding="utf-8")
PROPERTIES = json_schema()["properties"]


def section(title):
    return PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0]


def rows(title):
    lines = [line for line in section(title).splitlines() if line.startswith("| `")]
    cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return {key.strip("`"): rest for key, *rest in cells}


def is_block(schema):
    return any("default" in child for child in schema.get("properties", {}).values())


def current_keys():
    for name, schema in PROPERTIES.items():
        if not schema.get("deprecated"):
            yield name, schema
            if is_block(schema):
                yield from ((f"{name}.{key}", child) for key, child in schema["properties"].items())


KEYS = dict(current_keys())


def written_default(key):
    default = KEYS[key]["default"]
    if default is None:
        return "unset"
    if key == "agents":
        [value] = set(default.values())
        return f"all `{value}`"
    if "." not in key and is_block(KEYS[key]):
        return ""
    return f"`{default if isinstance(default, str) else json.dumps(default)}`"


def test_the_page_has_a_row_for_each_key_and_no_other():
    assert set(rows("Keys")) == set(KEYS)


@pytest.mark.parametrize("key", KEYS)
def test_a_row_gives_the_default_the_merge_rule_and_the_choices(key):
    default, merge, meaning = rows("Keys")[key]
    assert default == written_default(key)
    assert merge == KEYS[key].get("x-merge", "")
    assert [word for word in KEYS[key].get("enum", []) if word and f"`{word}`" not in meaning] == []


def test_the_page_lists_each_deprecated_key_with_its_successor():
    documented = {
        old: f"Deprecated: use {new.strip('`')}." for old, [new] in rows("Deprecated keys").items()
    }
    assert documented == {
        name: schema["description"]
        for name, schema in PROPERTIES.items()
        if schema.get("deprecated")
    }


@pytest.mark.parametrize("example", re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL))
def test_an_example_loads_cleanly(example, tmp_path):
    path = tmp_path / "opsx.yml"
    path.write_text(example, encoding="utf-8")
    assert load([path]).diagnostics == ()
