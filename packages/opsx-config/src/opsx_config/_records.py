"""Reads, writes and describes a record from the `Key` annotations on its fields."""

import enum
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

import attrs

from ._containers import closed_object, known_name, nullable, read_entries
from ._diagnostic import Rejected
from ._form import Form, Json, Place, Schema, Unset
from ._nodes import Node

T = TypeVar("T")


class Merge(enum.Enum):
    """How a top-level key that a file sets combines with the layers below."""

    REPLACE = "replace"
    PER_ENTRY = "per entry"
    PER_FIELD = "per field"
    FALSE_WINS = "false wins"

    def combine(self, lower: Any, upper: Any) -> Any:
        match self:
            case Merge.REPLACE:
                return upper
            case Merge.PER_ENTRY:
                return type(lower)({**lower, **upper})
            case Merge.PER_FIELD:
                return attrs.evolve(lower, **upper)
            case Merge.FALSE_WINS:
                return lower and upper


@attrs.frozen
class Key:
    """Marks a field as a key of opsx.yml.

    A field with `spread` is a mapping whose entries, under those names, are written directly in
    the record's block; `form` is then the form of one entry.
    """

    form: Form[Any] = attrs.field(hash=False)
    doc: str
    merge: Merge = Merge.REPLACE
    spread: tuple[str, ...] = ()


def fields(cls: type) -> list[tuple[str, Key, Any]]:
    """Each field's name, `Key` and default."""
    return [(field.name, field.type.__metadata__[0], field.default) for field in attrs.fields(cls)]


def forms(cls: type) -> dict[str, Form[Any]]:
    """The form of each key that may be written in the record's block."""
    return {written: key.form for name, key, _ in fields(cls) for written in key.spread or [name]}


def read_keys(
    node: Node, place: Place, table: Mapping[str, Form[Any]], example: str
) -> dict[str, Any]:
    names = known_name({name: name for name in table})
    return read_entries(node, place, names, table.__getitem__, example)


def dump_record(value: Any) -> dict[str, Json]:
    data: dict[str, Json] = {}
    for name, key, _ in fields(type(value)):
        held = getattr(value, name)
        entries = held if key.spread else {name: held}
        data |= {written: key.form.dump(entry) for written, entry in entries.items()}
    return data


def record_schema(cls: type) -> Schema:
    properties: dict[str, Schema] = {}
    required = []
    for name, key, default in fields(cls):
        schema = key.form.schema
        if default is attrs.NOTHING:
            required.append(name)
        elif key.spread:
            schema = {**nullable(schema), "default": None}
        else:
            schema = {**nullable(schema), "default": key.form.dump(default)}
        for written in key.spread or [name]:
            properties[written] = {"description": key.doc, **schema}
    return closed_object(properties) | ({"required": required} if required else {})


def partial_record(cls: type, example: str) -> Form[dict[str, Any]]:
    """A block that is read as only the keys that it sets, for `Merge.PER_FIELD`."""
    read = partial(read_keys, table=forms(cls), example=example)
    return Form(read, record_schema(cls), dump_record)


def record(cls: type[T], example: str, check: Callable[[T], T] = lambda value: value) -> Form[T]:
    """A block of keys. Those that it leaves out take their defaults. `check` may reject it."""
    table = forms(cls)

    def read(node: Node, place: Place) -> T:
        reported = len(place.diagnostics)
        values = read_keys(node, place, table, example)
        for name, key, default in fields(cls):
            if key.spread:
                spread = {entry: values.pop(entry) for entry in key.spread if entry in values}
                values[name] = type(default)(spread)
            elif default is attrs.NOTHING and name not in values:
                if len(place.diagnostics) > reported:
                    raise Unset
                raise Rejected("missing_key", name=name, example=example)
        return check(cls(**values))

    return Form(read, record_schema(cls), dump_record)
