"""Values for running things: shell commands, lists of them, and paths in the project."""

import re
from pathlib import PureWindowsPath
from typing import TypeVar

from ._diagnostic import Phrase, Rejected, quoted
from ._form import Form, Place, Unset, mismatch
from ._nodes import Empty, Entries, Items, Node, Scalar
from ._typos import lookalike

T = TypeVar("T")

_SWITCHES = {"true", "false", "yes", "no", "on", "off", "none"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_SHELL_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*(?:"|(?P<open>$))""")
_TEXT_SCHEMA = {"type": "string", "minLength": 1}


def _text(node: Node, expected: Phrase, fix: Phrase) -> str:
    """The text of a command or a path, unless YAML may have read it otherwise than it was meant."""
    if not isinstance(node, Scalar) or not node.text.strip() or _CONTROL.search(node.text):
        raise mismatch(node, expected, fix)
    text = node.text.strip()
    if text.startswith("-"):
        raise Rejected("leading_dash", text=quoted(text))
    if not node.plain:
        return text
    if typo := lookalike(text.partition(" ")[0]):
        raise typo
    if node.folded:
        raise Rejected("folded", text=quoted(text))
    unquoted = _SHELL_QUOTED.sub(lambda found: "_" if found["open"] is None else '"', text)
    if re.search("[\"']", unquoted) or (node.before_tight_comma and " " in text):
        raise Rejected("cut_short", text=quoted(text))
    if ", " in unquoted:
        raise mismatch(node, expected, Phrase("write_one_each"))
    return text


def _read_command(node: Node, place: Place) -> str:
    return _text(node, Phrase("command"), Phrase("write_command"))


def _read_path(node: Node, place: Place) -> str:
    wanted = (Phrase("project_path"), Phrase("write_like", example=".env"))
    text = _text(node, *wanted)
    path = PureWindowsPath(text)  # It knows both kinds of slash.
    if path.anchor or ".." in path.parts or text.startswith("~/"):
        raise mismatch(node, *wanted)
    return text


def command_list(entry: Form[T]) -> Form[tuple[T, ...]]:
    """Commands in order, each a text or a block whose `run` is one. A lone one is a list of one.

    An entry with any problem is dropped whole, since what is left of it may be another command.
    """

    def read_entry(node: Node, place: Place) -> T:
        if not isinstance(node, Entries):
            _read_command(node, place)
            return entry.read(Entries(node.line, ((Scalar(node.line, "run"), node),)), place)
        if not any(
            isinstance(key, Scalar) and key.text.lower() == "run" for key, _ in node.entries
        ):
            raise mismatch(node, Phrase("command"), Phrase("write_command"))
        reported = len(place.diagnostics)
        value = entry.read(node, place)
        if len(place.diagnostics) > reported:
            raise Unset
        return value

    def read(node: Node, place: Place) -> tuple[T, ...]:
        if isinstance(node, Scalar) and node.plain and node.text.lower() in _SWITCHES:
            raise mismatch(node, Phrase("command"), Phrase("write_no_commands"))
        if not isinstance(node, Items):
            node = Items(node.line, (node,))
        values: list[T] = []
        for index, child in enumerate(node.items):
            reported, here = len(place.diagnostics), place.item(index)
            found = one.salvage(child, here)
            if not found and len(place.diagnostics) == reported:
                problem = mismatch(Empty(child.line), Phrase("command"), Phrase("write_command"))
                here.report(problem, child.line)
            values += found
        if node.items and not values:
            raise Unset
        return tuple(values)

    one = Form(read_entry, {"anyOf": [_TEXT_SCHEMA, entry.schema]})
    schema = {"anyOf": [{"type": "array", "items": one.schema}, _TEXT_SCHEMA, entry.schema]}
    return Form(read, schema, lambda values: list(map(entry.dump, values)))


COMMAND = Form(_read_command, _TEXT_SCHEMA)
PROJECT_PATH = Form(_read_path, _TEXT_SCHEMA)
