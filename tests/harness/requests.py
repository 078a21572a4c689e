"""What the scripted server saw, in terms that no wire format owns."""

from typing import Any, Literal

import attrs

from harness.sections import CacheMark, Sections

Kind = Literal["main", "subagent", "advisor", "label", "title", "classifier", "hint", "side"]
# How the system prompts of omp's one-word judgments describe themselves, in 18.2 and 18.3.
_CLASSIFIER_MARKS = ("request difficulty classifier", "untrusted data to judge")


@attrs.frozen
class Usage:
    """Token counts as omp keeps them: `input` leaves out what was read from or put in the cache.

    `cache_write_1h` is the part of `cache_write` in the one-hour cache, which only Anthropic has.
    """

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0


@attrs.frozen
class Message:
    """One message after the system prompt. `role` is user, assistant, tool or developer."""

    role: str
    text: str


@attrs.frozen
class Request:
    """One model request. `usage` and `status` are what it was answered with."""

    provider: str
    model: str
    effort: str | None
    key: str = attrs.field(repr=False)
    system: str = attrs.field(repr=False)
    tools: tuple[str, ...] = attrs.field(repr=False)
    messages: tuple[Message, ...] = attrs.field(repr=False)
    body: dict[str, Any] = attrs.field(repr=False)
    sections: Sections = attrs.field(repr=False)
    cache_marks: tuple[CacheMark, ...] = attrs.field(repr=False)
    kind: Kind = attrs.field(init=False)
    usage: Usage = Usage()
    status: int = 200

    @kind.default
    def _kind(self) -> Kind:
        if any(mark in self.system for mark in _CLASSIFIER_MARKS):
            return "classifier"
        if "yield" in self.tools:
            return "subagent"
        if "advise" in self.tools:
            return "advisor"
        if self.tools:
            return "main"
        if "<title>" in self.system:
            return "label" if "delegated work" in self.system else "title"
        return "hint" if "one routing hint" in self.text else "side"

    @property
    def selector(self) -> str:
        """`provider/model`."""
        return f"{self.provider}/{self.model}"

    @property
    def last(self) -> str:
        """All that was said since the model last spoke: a prompt or tool results, and notices."""
        roles = [message.role for message in self.messages]
        start = len(roles) - roles[::-1].index("assistant") if "assistant" in roles else 0
        return "\n".join(message.text for message in self.messages[start:])

    @property
    def text(self) -> str:
        """The whole conversation, without the system prompt."""
        return "\n".join(message.text for message in self.messages)
