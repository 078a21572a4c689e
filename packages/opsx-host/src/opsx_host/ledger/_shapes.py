"""Checks JSON against an event's annotations. cattrs would convert: `null` to "None", 1.9 to 1."""

from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import attrs

Test = Callable[[Any], bool]

# These are columns of the row.
_OUTSIDE_BODY = ("id", "at", "item")


def misfit(kind: type, data: dict[str, Any]) -> str | None:
    """Name the first field of a record that is missing or has the wrong type, if one does."""
    for name, required, fits in _fields(kind):
        if name in data:
            if not fits(data[name]):
                return name
        elif required:
            return name
    return None


@cache
def _fields(kind: type) -> list[tuple[str, bool, Test]]:
    return [
        (field.name, field.default is attrs.NOTHING, _test(field.type))
        for field in attrs.fields(kind)
        if field.name not in _OUTSIDE_BODY
    ]


def _test(annotation: Any) -> Test:
    origin = get_origin(annotation)
    if origin is Literal:
        # A later version may add a value to any of these sets.
        return _test(str)
    if origin is tuple:
        return _tuple_test(get_args(annotation))
    if origin in (Union, UnionType):
        tests = [_test(part) for part in get_args(annotation)]
        return lambda value: any(test(value) for test in tests)
    if attrs.has(annotation):
        return lambda value: type(value) is dict and not misfit(annotation, value)
    if annotation is float:
        return lambda value: type(value) in (int, float)
    return lambda value: type(value) is annotation


def _tuple_test(parts: tuple[Any, ...]) -> Test:
    if parts[-1] is ...:
        fits = _test(parts[0])
        return lambda value: type(value) is list and all(map(fits, value))
    tests = [_test(part) for part in parts]

    def fits_each(value: Any) -> bool:
        if type(value) is not list or len(value) != len(tests):
            return False
        return all(test(part) for test, part in zip(tests, value, strict=True))

    return fits_each
