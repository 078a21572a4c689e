"""Text to nodes, within limits.

This reads the parser's events rather than its tree, so that it can stop at a limit before aliases
multiply, and so that an unquoted glob costs one value instead of the file.
"""

import re
from collections.abc import Iterator
from typing import Any

from strictyaml.ruamel import events
from strictyaml.ruamel.error import MarkedYAMLError
from strictyaml.ruamel.loader import BaseLoader
from strictyaml.ruamel.reader import ReaderError

from ._diagnostic import Rejected, printable
from ._nodes import Empty, Entries, Items, Node, Scalar, Unquoted
from ._typos import failed_entry, missing_quotes

MAX_VALUES = 2_000
MAX_DEPTH = 20

_NULLS = {"", "~", "null"}
_COMMENT = re.compile(r"(?:^|[ \t])#.*")
_RESERVED_START = re.compile(r"(?:^|[ \[{,])([@`%*&!][^\s,\]}]*)")
_TIGHT_COMMA = re.compile(r",[^\s\]}]")
_FOREIGN_LINES = {"<<<<<<< ": "merge_conflict", "```": "code_fence"}


def parse(text: str) -> Node:
    """The file's one document. Raises `Rejected` if there is no telling what it says."""
    # YAML allows blanks at a line's end, but this parser trips over a tab there.
    lines = [line.rstrip(" \t") for line in re.split(r"\r\n?|\n", text)]
    text = "\n".join(lines)
    for number, line in enumerate(lines, start=1):
        for start, code in _FOREIGN_LINES.items():
            if line.startswith(start):
                raise Rejected(code, number)
    try:
        documents = list(_Builder(iter(BaseLoader(text).get_event, None)).documents())
    except ReaderError as error:
        number = text.count("\n", 0, error.position) + 1
        raise Rejected("control_character", number, point=f"{error.character:04X}") from error
    except MarkedYAMLError as error:
        raise _explain(error, lines) from error
    except (AssertionError, ValueError, OverflowError) as error:
        # The parser does not wrap these: an escape beyond Unicode, a malformed directive.
        raise Rejected("bad_escape", cause=printable(str(error))) from error
    if len(documents) > 1:
        raise Rejected("second_document", documents[1].line)
    return documents[0] if documents else Empty(1)


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self._stream = stream
        self._values = 0
        self._anchors: dict[str, tuple[Node, int]] = {}

    def documents(self) -> Iterator[Node]:
        for event in self._stream:
            if isinstance(event, events.NodeEvent):
                node = self._node(event, depth=0, is_value=False)
                if not isinstance(node, Empty):
                    yield node

    def _node(self, event: Any, depth: int, *, is_value: bool) -> Node:
        line = event.start_mark.line + 1
        if depth > MAX_DEPTH:
            raise Rejected("too_deep", line, most=MAX_DEPTH)
        if isinstance(event, events.AliasEvent):
            node, size = self._anchors.get(event.anchor, (Unquoted(line, f"*{event.anchor}"), 0))
            self._count(size + is_value, line)
            return node
        self._count(is_value, line)
        before = self._values
        node = self._content(event, line, depth)
        if event.anchor is not None:
            self._anchors[event.anchor] = (node, self._values - before)
        return node

    def _content(self, event: Any, line: int, depth: int) -> Node:
        if isinstance(event, events.ScalarEvent):
            if event.tag is not None and event.tag.startswith("!"):
                return Unquoted(line, f"{event.tag} {event.value}".rstrip())
            if not event.style and event.value.lower() in _NULLS:
                return Empty(line)
            end = event.end_mark
            return Scalar(
                line,
                event.value,
                plain=not event.style,
                folded=end.line >= line,
                before_tight_comma=bool(_TIGHT_COMMA.match(end.buffer, end.pointer)),
            )
        is_list = isinstance(event, events.SequenceStartEvent)
        children: list[Node] = []
        while not isinstance(child := next(self._stream), events.CollectionEndEvent):
            is_value = is_list or len(children) % 2 == 1
            children.append(self._node(child, depth + 1, is_value=is_value))
        if is_list:
            return Items(line, tuple(children))
        entries = list(zip(children[::2], children[1::2], strict=True))
        return Entries(line, tuple(_rejoin_numbers(entries) if event.flow_style else entries))

    def _count(self, values: int, line: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise Rejected("too_many_values", line, most=f"{MAX_VALUES:,}")


def _rejoin_numbers(entries: list[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
    """Undo YAML's reading of `{tokens: 20,000}` as 20 tokens and an empty key named 000."""
    joined: list[tuple[Node, Node]] = []
    for entry in entries:
        match joined[-1:], entry:
            case [(key, Scalar(line, head))], (Scalar(_, tail), Empty()) if (
                head[-1:].isdigit() and tail[:1].isdigit()
            ):
                joined[-1] = (key, Scalar(line, f"{head},{tail}"))
            case _:
                joined.append(entry)
    return joined


def _explain(error: Any, lines: list[str]) -> Rejected:
    """Find the typo behind a syntax error, which is often above the line where parsing stopped."""
    problem = str(error.problem)
    unfinished = "could not find expected" in problem or "end of stream" in problem
    unclosed = "flow" in str(error.context)
    mark = error.context_mark if unfinished or unclosed else error.problem_mark
    # The parser also breaks lines at U+2028 and U+0085, which editors do not.
    index = min(mark.line, len(lines) - 1)
    code = [_COMMENT.sub("", line) for line in lines[: index + 1]]
    above = [number for number in range(index) if code[number].strip(" ")][-1:]
    for number in (index, *above):
        if typo := failed_entry(code[number]):
            return typo.at(number + 1)
    if "\t" in code[index]:
        return Rejected("tab", index + 1)
    in_token = "cannot start any token" in problem or "alias" in str(error.context)
    if in_token and (found := _RESERVED_START.search(code[index])):
        return missing_quotes(found[1]).at(index + 1)
    if unclosed:
        return Rejected("open_bracket", index + 1, cause=printable(problem))
    if "quoted scalar" in str(error.context):
        return Rejected("open_quote", index + 1, cause=printable(problem))
    return Rejected("bad_syntax", index + 1, cause=printable(problem))
