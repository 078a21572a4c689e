"""What every kind of value has in common: how it is read, written back and described."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar, cast

import attrs

from ._diagnostic import Diagnostic, Phrase, Rejected, Severity, excerpt, quoted
from ._nodes import Empty, Entries, Items, Node, Scalar, Unquoted
from ._typos import lookalike, missing_quotes

T = TypeVar("T")
Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"
Schema: TypeAlias = dict[str, Any]


class Unset(Exception):
    """Nothing usable is left of a value, and whatever was wrong has been reported."""


@attrs.frozen
class Place:
    """A key in a file that is being read, with the caller's rules and the findings so far."""

    path: Path
    provider_id: Callable[[str], str]
    check_pattern: Callable[[str], str | None] | None
    #: For a key's name, the blocks that have such a key; "" is the top level.
    homes: Mapping[str, list[str]]
    diagnostics: list[Diagnostic] = attrs.Factory(list)
    key: str = ""

    def child(self, name: str) -> "Place":
        name = excerpt(name)
        return attrs.evolve(self, key=f"{self.key}.{name}" if self.key else name)

    def item(self, index: int) -> "Place":
        return attrs.evolve(self, key=f"{self.key}[{index}]")

    def report(self, problem: Rejected, line: int, severity: Severity = "error") -> None:
        self.diagnostics.append(problem.at(line).diagnostic(self.path, self.key, severity))


@attrs.frozen
class Form(Generic[T]):
    """A kind of value. `read` raises `Rejected` or `Unset` when it has no result."""

    read: Callable[[Node, Place], T]
    schema: Schema
    dump: Callable[[T], Json] = lambda value: cast(Json, value)

    def salvage(self, node: Node, place: Place) -> list[T]:
        """The value in a list of one, or an empty list once its problem is reported.

        None cannot stand for "no value", because it is what `off` reads as.
        """
        if isinstance(node, Empty):
            return []
        try:
            return [self.read(node, place)]
        except Rejected as problem:
            place.report(problem, node.line)
        except Unset:
            pass
        return []


def mismatch(node: Node, expected: Phrase, fix: Phrase) -> Rejected:
    """The problem with a node that is not what its key takes."""
    match node:
        case Unquoted(text=text):
            return missing_quotes(text)
        case Scalar(text=text):
            found: object = quoted(text)
        case Items():
            found = Phrase("list")
        case Entries():
            found = Phrase("mapping")
        case Empty():
            found = Phrase("nothing")
    return Rejected("mismatch", expected=expected, found=found, fix=fix)


def text_of(node: Node, expected: Phrase, fix: Phrase) -> str:
    """The text of a single value, free of lookalike characters."""
    if not isinstance(node, Scalar):
        raise mismatch(node, expected, fix)
    text = node.text.strip()
    if typo := lookalike(text):
        raise typo
    return text
