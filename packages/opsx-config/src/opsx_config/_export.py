"""The config and the table of keys as JSON-ready data."""

import copy
from typing import Any

from ._config import Config
from ._containers import nullable
from ._legacy import LEGACY_FORMS, successor
from ._records import dump_record, fields, record_schema


def as_data(config: Config) -> dict[str, Any]:
    """The config under its opsx.yml key names. Loading the result gives the same config."""
    return dump_record(config)


def json_schema() -> dict[str, Any]:
    """A JSON Schema of opsx.yml for editors. `x-merge` holds each top-level key's merge rule."""
    schema = nullable(record_schema(Config))
    properties = schema["properties"]
    for name, key, _ in fields(Config):
        properties[name]["x-merge"] = key.merge.value
    for name, form in LEGACY_FORMS.items():
        notice = {"description": f"Deprecated: use {successor(name)}.", "deprecated": True}
        properties[name] = notice | nullable(form.schema)
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "opsx.yml"}
    # The forms share their fragments, which a caller must not be able to edit.
    return copy.deepcopy(header | schema)
