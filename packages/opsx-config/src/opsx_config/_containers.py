"""Lists and mappings. A bad entry is reported and dropped; the others stand.

A container that had entries and kept none is unset, so that a typo cannot wipe out the layer
below. Only a literal `[]` or `{}` does that.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from types import MappingProxyType
from typing import Any, TypeVar

from ._diagnostic import Phrase, Rejected, quoted
from ._form import Form, Place, Schema, Unset, mismatch
from ._nodes import Empty, Entries, Items, Node, Scalar
from ._typos import failed_entry, suggestion

T = TypeVar("T")


def list_of(item: Form[T], *, if_empty: str | None = None) -> Form[tuple[T, ...]]:
    """A list without repeats. A lone value is a list of one.

    `if_empty` is the code of the problem, for a list that may not be empty.
    """

    def read(node: Node, place: Place) -> tuple[T, ...]:
        if not isinstance(node, Items):
            return (item.read(node, place),)
        if if_empty and not node.items:
            raise Rejected(if_empty)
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
        typo = failed_entry(node.text) if isinstance(node, Scalar) else None
        raise typo or mismatch(node, Phrase("mapping"), Phrase("write_entries", example=example))
    values: dict[str, T] = {}
    lines: dict[str, int] = {}
    for key, child in node.entries:
        here = place.child(key.text) if isinstance(key, Scalar) else place
        if isinstance(key, Empty):
            here.report(Rejected("no_key"), key.line)
        for canonical in name.salvage(key, here):
            for value in form_of(canonical).salvage(child, here):
                if canonical in values:
                    problem = Rejected("set_again", text=quoted(canonical), first=lines[canonical])
                    here.report(problem, key.line)
                values[canonical] = value
                lines[canonical] = key.line
    if node.entries and not values:
        raise Unset
    return values


def known_name(names: Mapping[str, str]) -> Form[str]:
    """A key from a fixed set, in any letter case. `names` maps spellings to canonical names."""

    def read(node: Node, place: Place) -> str:
        if not isinstance(node, Scalar):
            raise mismatch(node, Phrase("key"), Phrase("write_entry"))
        word = node.text.lower()
        if word in names:
            return names[word]
        raise failed_entry(node.text) or Rejected("unknown_key", fix=_advice(word, names, place))

    return Form(read, {"enum": list(names)})


def _advice(word: str, names: Mapping[str, str], place: Place) -> Phrase:
    homes = place.homes.get(word, [])
    if homes == [""]:
        return Phrase("unindent")
    if homes:
        blocks: list[object] = [home for home in homes if home]
        either = reduce(lambda one, other: Phrase("either", one=one, other=other), blocks)
        return Phrase("indent", blocks=either)
    if "." in word and word.partition(".")[0] in names:
        return Phrase("split_at_dot")
    if close := suggestion(word, list(names)):
        return close
    if len(names) > 10:
        return Phrase("see_schema")
    return Phrase("use_one_of", words=", ".join(names))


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


def closed_object(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": dict(properties), "additionalProperties": False}


def nullable(schema: Schema) -> Schema:
    """The same schema, also allowing a key with nothing after it."""
    if "anyOf" in schema:
        return {**schema, "anyOf": [*schema["anyOf"], {"type": "null"}]}
    types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    choices = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
    return {**schema, "type": [*types, "null"], **choices}
