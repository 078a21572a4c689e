"""Checks JSON against an event's annotations. cattrs would convert: `null` to "None", 1.9 to 1."""

from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import attrs

# These are columns of the row.
_OUTSIDE_BODY = ("id", "at", "item")


def misfit(kind: type, data: dict[str, Any]) -> str | None:
    """Name the first field of a record that is missing or has the wrong type, if one does."""
    for name, required, annotation, plain_type in _fields(kind):
        if name not in data:
            if required:
                return name
        # The first test is quick, and settles nearly every field.
        elif type(data[name]) is not plain_type and not _fits(annotation, data[name]):
            return name
    return None


@cache
def _fields(kind: type) -> list[tuple[str, bool, Any, Any]]:
    return [
        (field.name, field.default is attrs.NOTHING, field.type, _plain_type(field.type))
        for field in attrs.fields(kind)
        if field.name not in _OUTSIDE_BODY
    ]


def _plain_type(annotation: Any) -> Any:
    """Name the type that such a value usually has in JSON."""
    origin = get_origin(annotation)
    if origin is Literal:
        # A later version may add a value to any of these sets.
        return str
    if origin in (Union, UnionType):
        return _plain_type(get_args(annotation)[0])
    return getattr(annotation, "__supertype__", annotation)


@cache
def _shape(annotation: Any) -> tuple[Any, tuple[Any, ...], Any]:
    return get_origin(annotation), get_args(annotation), _plain_type(annotation)


def _fits(annotation: Any, value: Any) -> bool:
    origin, parts, plain_type = _shape(annotation)
    if origin in (Union, UnionType):
        return any(_fits(part, value) for part in parts)
    if origin is tuple:
        if type(value) is not list:
            return False
        if parts[-1] is ...:
            parts = parts[:1] * len(value)
        return len(value) == len(parts) and all(map(_fits, parts, value))
    if attrs.has(annotation):
        return type(value) is dict and not misfit(annotation, value)
    return type(value) is plain_type or (annotation is float and type(value) is int)
