"""A request cut into the parts that a provider's prompt cache compares, in the order it does."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

_MARK = "cache_control"
Item = dict[str, Any]


class Sections(NamedTuple):
    """JSON text with the keys in the order sent, so that equal text means an equal prefix."""

    tools: str
    system: list[str]
    messages: list[str]

    def extends(self, earlier: "Sections") -> bool:
        """Whether this request starts with the whole of an earlier one."""
        return earlier == (self.tools, self.system, self.messages[: len(earlier.messages)])


class CacheMark(NamedTuple):
    """A `cache_control` mark on item `item` of a section, and on which block if it has blocks."""

    section: Literal["tools", "system", "messages"]
    item: int
    block: int | None
    ttl: str


def sections(tools: Sequence[Item], system: Sequence[Item], messages: Sequence[Item]) -> Sections:
    """Serialise the parts without their marks, which move from one request to the next."""
    return Sections(
        _json([_unmarked(tool) for tool in tools]),
        [_json(_unmarked(item)) for item in system],
        [_json(_unmarked(message)) for message in messages],
    )


def cache_marks(
    tools: Sequence[Item], system: Sequence[Item], messages: Sequence[Item]
) -> tuple[CacheMark, ...]:
    """The marks that `sections` leaves out."""
    return (*_marks("tools", tools), *_marks("system", system), *_marks("messages", messages))


def blocks(content: str | list[Item] | None) -> list[Item]:
    """Content as a list. A string becomes a text block as soon as it has to carry a mark."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _unmarked(item: Item) -> Item:
    # Only `content` is entered: a tool's schema or arguments may have a key named like the mark.
    kept = {key: value for key, value in item.items() if key != _MARK}
    if kept.get("content") is not None:
        kept["content"] = [_unmarked(block) for block in blocks(kept["content"])]
    return kept


def _marks(
    section: Literal["tools", "system", "messages"], items: Sequence[Item]
) -> Iterator[CacheMark]:
    for index, item in enumerate(items):
        for number, block in enumerate(blocks(item.get("content"))):
            for holder in (*blocks(block.get("content")), block):
                if _MARK in holder:
                    yield CacheMark(section, index, number, _ttl(holder))
        if _MARK in item:
            yield CacheMark(section, index, None, _ttl(item))


def _ttl(holder: Item) -> str:
    return str(holder[_MARK].get("ttl", "5m"))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
