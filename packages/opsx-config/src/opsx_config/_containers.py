"""Lists and mappings. A bad entry is reported and dropped; the others stand.

A container that had entries and kept none is unset, so that a typo cannot wipe out the layer
below. Only a literal `[]` or `{}` does that.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, TypeVar

import attrs

from ._diagnostic import Rejected, quoted
from ._form import Form, Place, Schema, Unset, mismatch
from ._nodes import Empty, Entries, Items, Node, Scalar
from ._slips import failed_entry, suggestion

T = TypeVar("T")


def list_of(item: Form[T], *, if_empty: tuple[str, str] | None = None) -> Form[tuple[T, ...]]:
    """A list without repeats. A lone value is a list of one.

    `if_empty` is the message and the fix for a list that may not be empty.
    """

    def read(node: Node, place: Place) -> tuple[T, ...]:
        if not isinstance(node, Items):
            return (item.read(node, place),)
        if if_empty and not node.items:
            raise Rejected(*if_empty)
        values = [
            value
            for index, child in enumerate(node.items)
            for value in item.salvage(child, place.item(index))
        ]
        if node.items and not values:
            raise Unset
        return tuple(dict.fromkeys(values))

    many = {"type": "array", "items": item.schema, **({"minItems": 1} if if_empty else {})}
    return Form(read, {"anyOf": [many, item.schema]}, lambda values: list(map(item.dump, values)))


def read_entries(
    node: Node, place: Place, name: Form[str], form_of: Callable[[str], Form[T]], example: str
) -> dict[str, T]:
    """A mapping's usable values under their canonical names. Of two with one name, the last."""
    if not isinstance(node, Entries):
        slip = failed_entry(node.text) if isinstance(node, Scalar) else None
        raise slip or mismatch(node, "a mapping", f'Write entries such as "{example}".')
    values: dict[str, T] = {}
    lines: dict[str, int] = {}
    for key, child in node.entries:
        here = place.child(key.text) if isinstance(key, Scalar) else place
        if isinstance(key, Empty):
            here.report(Rejected("An entry has no key.", "Name it or remove it."), key.line)
        for canonical in name.salvage(key, here):
            for value in form_of(canonical).salvage(child, here):
                if canonical in values:
                    message = f"{quoted(canonical)} is set again, so line {lines[canonical]}"
                    here.report(Rejected(f"{message} is ignored.", "Keep one."), key.line)
                values[canonical] = value
                lines[canonical] = key.line
    if node.entries and not values:
        raise Unset
    return values


def known_name(names: Mapping[str, str]) -> Form[str]:
    """A key from a fixed set, in any letter case. `names` maps spellings to canonical names."""

    def read(node: Node, place: Place) -> str:
        if not isinstance(node, Scalar):
            raise mismatch(node, "a key", 'Write "key: value".')
        word = node.text.lower()
        if word in names:
            return names[word]
        raise failed_entry(node.text) or Rejected("Unknown key.", _advice(word, names, place))

    return Form(read, {"enum": list(names)})


def _advice(word: str, names: Mapping[str, str], place: Place) -> str:
    homes = place.homes.get(word, [])
    if homes == [""]:
        return "It belongs at the top level, with no indent."
    if homes:
        return f"Indent it under {' or '.join(home for home in homes if home)}."
    if "." in word and word.partition(".")[0] in names:
        return "Write the part after the dot on a line of its own, indented."
    if close := suggestion(word, list(names)):
        return close
    if len(names) > 10:
        return 'Remove it; "opsx config schema" lists the keys.'
    return f"Use one of: {', '.join(names)}."


def mapping_of(name: Form[str], value: Form[T], example: str) -> Form[Mapping[Any, T]]:
    """Names of one kind, each with a value of another."""

    def read(node: Node, place: Place) -> Mapping[str, T]:
        return MappingProxyType(read_entries(node, place, name, lambda _: value, example))

    entry = nullable(value.schema)
    if "enum" in name.schema:
        schema = closed_object(dict.fromkeys(name.schema["enum"], entry))
    else:
        schema = {"type": "object", "additionalProperties": entry}
    return Form(read, schema, lambda values: {key: value.dump(values[key]) for key in values})


def checked(form: Form[T], check: Callable[[T], None]) -> Form[T]:
    """A form with a further rule, which raises `Rejected`."""

    def read(node: Node, place: Place) -> T:
        value = form.read(node, place)
        check(value)
        return value

    return attrs.evolve(form, read=read)


def closed_object(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": dict(properties), "additionalProperties": False}


def nullable(schema: Schema) -> Schema:
    """The same schema, also allowing a key with nothing after it."""
    if "anyOf" in schema:
        return {**schema, "anyOf": [*schema["anyOf"], {"type": "null"}]}
    types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    choices = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
    return {**schema, "type": [*types, "null"], **choices}
