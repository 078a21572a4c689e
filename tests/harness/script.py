"""Rules that choose the answer to each request, and the record of all requests."""

import threading
from collections.abc import Callable

import attrs

from harness.requests import Kind, Request, Usage
from harness.steps import Step, finish, say

Reply = Step | Callable[[Request], Step]
#: What a side call uses unless it is scripted: enough to be booked, too little to move a cap.
SIDE_USAGE = Usage(input=1)
_TURNS = ("main", "subagent")


@attrs.define
class Rule:
    """A condition and the answers that it has left."""

    matches: Callable[[Request], bool]
    replies: list[Reply] = attrs.Factory(list)
    loop: bool = False

    def reply(self, *replies: Reply, loop: bool = False) -> "Rule":
        """Answer matching requests with these in turn. With `loop`, the last repeats for ever."""
        self.loop = loop
        self.replies.extend(replies)
        return self

    def take(self) -> Reply:
        """Use up the next answer."""
        return self.replies[0] if self.loop and len(self.replies) == 1 else self.replies.pop(0)


class Script:
    """The first rule that matches and has an answer left is the one that answers."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self._rules: list[Rule] = []
        self._changed = threading.Condition()

    def on(
        self,
        *,
        model: str | None = None,
        provider: str | None = None,
        system: str = "",
        last: str = "",
        any: str = "",
        tool: str | None = None,
        kind: Kind | None = None,
        where: Callable[[Request], object] | None = None,
    ) -> Rule:
        """Add a rule for requests that meet every condition. Side calls need their `kind`."""

        def matches(request: Request) -> bool:
            return (
                request.kind in ((kind,) if kind else _TURNS)
                and model in (None, request.model, request.selector)
                and provider in (None, request.provider)
                and system in request.system
                and last in request.last
                and any in request.text
                and tool in (None, *request.tools)
                and (where is None or bool(where(request)))
            )

        self._rules.append(rule := Rule(matches))
        return rule

    @property
    def turns(self) -> list[Request]:
        """The requests of the main session and its subagents, without omp's side calls."""
        return [request for request in self.requests if request.kind in _TURNS]

    @property
    def main(self) -> list[Request]:
        """The main session's requests."""
        return [request for request in self.requests if request.kind == "main"]

    @property
    def subagents(self) -> list[Request]:
        """The subagents' requests."""
        return [request for request in self.requests if request.kind == "subagent"]

    def wait_for(self, matches: Callable[[Request], object], timeout: float = 60) -> Request:
        """The first request that matches, once there is one."""
        with self._changed:
            found = self._changed.wait_for(
                lambda: next(filter(matches, self.requests), None), timeout
            )
        if found is None:
            raise TimeoutError(f"no such request among {self.requests}")
        return found

    def answer(self, request: Request) -> Step:
        """Choose the answer, and record the request with it."""
        with self._changed:
            rule = next((r for r in self._rules if r.replies and r.matches(request)), None)
            reply = rule.take() if rule else _unscripted(request)
        # Outside the lock, so that a callable may wait for another request.
        step = reply if isinstance(reply, Step) else reply(request)
        with self._changed:
            self.requests.append(attrs.evolve(request, usage=step.usage, status=step.status))
            self._changed.notify_all()
        return step


def _unscripted(request: Request) -> Step:
    if request.kind == "subagent":
        return finish({"status": "done", "summary": "ok"})
    if request.kind == "classifier":
        # Anything but an effort level makes 18.3 ask again, five times.
        return say("high", usage=SIDE_USAGE)
    if request.kind == "main":
        return say("ok")
    titled = request.kind in ("label", "title")
    return say("<title>Scripted</title>" if titled else "ok", usage=SIDE_USAGE)
