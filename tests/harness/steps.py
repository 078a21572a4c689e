"""The answers that a test can script for a model."""

from collections.abc import Mapping
from typing import Any

import attrs

from harness.requests import Usage

DEFAULT_USAGE = Usage(input=1000, output=50)


@attrs.frozen
class Call:
    """One tool call."""

    name: str
    args: Mapping[str, Any]


@attrs.frozen
class Step:
    """One answer, sent after `delay` seconds. With an error status, `text` is the error."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    usage: Usage = DEFAULT_USAGE
    delay: float = 0
    status: int = 200
    headers: Mapping[str, str] = attrs.Factory(dict)


def say(text: str, *, usage: Usage = DEFAULT_USAGE, delay: float = 0) -> Step:
    """Answer in prose, which ends a main session's turn."""
    return Step(text, usage=usage, delay=delay)


def call(name: str, /, *, usage: Usage = DEFAULT_USAGE, delay: float = 0, **args: Any) -> Step:
    """Call one tool."""
    return Step(calls=(Call(name, args),), usage=usage, delay=delay)


def calls(*steps: Step, usage: Usage = DEFAULT_USAGE, delay: float = 0) -> Step:
    """Make the tool calls of several steps in one answer."""
    return Step(calls=tuple(one for step in steps for one in step.calls), usage=usage, delay=delay)


def task(
    *cards: str | Mapping[str, Any],
    agent: str = "task",
    context: str = "A scripted test.",
    usage: Usage = DEFAULT_USAGE,
    delay: float = 0,
) -> Step:
    """Dispatch one subagent per card: its text, or the fields of a `tasks` item."""
    # 18.3 requires `solutionSpace`; 18.2 drops it.
    shared = {"agent": agent, "solutionSpace": "As the task says."}
    items = [{**shared, **({"task": card} if isinstance(card, str) else card)} for card in cards]
    return call("task", i="Delegating", context=context, tasks=items, usage=usage, delay=delay)


def finish(data: Any, *, usage: Usage = DEFAULT_USAGE, delay: float = 0) -> Step:
    """End a subagent's run with this report."""
    return call("yield", data=data, usage=usage, delay=delay)


def fail(
    status: int,
    message: str = "scripted failure",
    *,
    headers: Mapping[str, str] | None = None,
    delay: float = 0,
) -> Step:
    """Answer with an HTTP error, which uses no tokens."""
    return Step(message, usage=Usage(), delay=delay, status=status, headers=headers or {})
