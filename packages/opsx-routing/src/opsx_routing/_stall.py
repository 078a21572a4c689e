"""Detects an agent that repeats itself, from its last few tool calls."""

from itertools import takewhile

import attrs

# Waiting for other agents repeats by design.
_WAITS = frozenset({"hub", "wait"})


@attrs.frozen
class _Call:
    tool: str
    arguments: str
    output: str
    failed: bool


@attrs.frozen
class StallWatch:
    """The last `window` calls of one thread. Arguments and outputs are opaque digests."""

    window: int = attrs.field(default=6, validator=attrs.validators.ge(1))
    threshold: int = attrs.field(default=3, validator=attrs.validators.ge(1))
    _calls: tuple[_Call, ...] = attrs.field(default=(), alias="calls", kw_only=True)

    def saw(self, tool: str, arguments: str, output: str, failed: bool) -> "StallWatch":
        """Learn from a finished call."""
        calls = (*self._calls, _Call(tool, arguments, output, failed))
        return attrs.evolve(self, calls=calls[-self.window :])

    @property
    def stalled(self) -> bool:
        """Whether the newest call, or its error, has come `threshold` times without progress."""
        if not self._calls or self._calls[-1].tool in _WAITS:
            return False
        newest = self._calls[-1]
        same_tool = [call for call in reversed(self._calls) if call.tool == newest.tool]
        same_call = [call for call in same_tool if call.arguments == newest.arguments]
        if not newest.failed:
            return len(list(takewhile(newest.__eq__, same_call))) >= self.threshold
        # A failure's output often holds a duration or a time, so a change in it is no progress.
        failures = sum(call.failed for call in same_call)
        same_error = sum(call.failed and call.output == newest.output for call in same_tool)
        return max(failures, same_error) >= self.threshold
