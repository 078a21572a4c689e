import tomllib
from pathlib import Path
from string import Formatter

import pytest

import opsx_render

TOPICS = sorted((Path(opsx_render.__file__).parent / "messages").glob("*.toml"))


def placeholders(table):
    return {
        key: {field for _, field, _, _ in Formatter().parse(text) if field is not None}
        for key, text in table.items()
    }


def test_the_tables_ship_with_the_package():
    assert {"choices", "picking", "why"} <= {path.stem for path in TOPICS}


@pytest.mark.parametrize("path", TOPICS, ids=lambda path: path.stem)
def test_both_languages_have_the_same_keys_and_named_placeholders(path):
    tables = tomllib.loads(path.read_text(encoding="utf-8"))

    assert set(tables) == {"en", "zh"}
    english = placeholders(tables["en"])
    assert placeholders(tables["zh"]) == english
    assert [
        field for fields in english.values() for field in fields if not field.isidentifier()
    ] == []
