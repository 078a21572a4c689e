"""Builds a queue of changes, several at a time, each after its dependencies."""

import shlex
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress

import attrs

from opsx_host import checks, workflow
from opsx_host.errors import Notice, UserError
from opsx_host.runner._build import build, built
from opsx_host.runner._claims import Claims, Group
from opsx_host.runner._dependencies import outside_ending
from opsx_host.runner._types import Ending, Outcome, RunContext
from opsx_host.workflow import Checkout, Workspace
from opsx_render.secrets import mask
from opsx_routing.queue import Queue

_POLL_SECONDS = 0.1
# In order of precedence.
_EXIT_STATUS: dict[Outcome, int] = {
    "stopped": 1,
    "blocked": 1,
    "failed": 1,
    "paused": 3,
    "waiting": 4,
}


@attrs.frozen
class Results:
    """How each change ended, in the queue's order, and which of them another run holds."""

    endings: Sequence[Ending]
    #: Each change's outcome, or for one that was skipped over a dependency, that of its cause.
    causes: frozenset[Outcome]
    held: Sequence[str]

    def exit_status(self, *, leaves_held: bool) -> int:
        """Sum the run up. With `leaves_held`, what another run holds is no failure."""
        if self.held and not leaves_held:
            return 1
        return next((code for cause, code in _EXIT_STATUS.items() if cause in self.causes), 0)


def run_queue(
    run: RunContext, workspace: Workspace, queue: Queue, jobs: int, on_end: Callable[[Ending], None]
) -> Results:
    """Take every change to an ending. Setting `run.stop` ends the work, and this still returns."""
    with ThreadPoolExecutor(jobs) as pool:
        scheduler = _Scheduler(run, workspace, queue, jobs, pool, on_end)
        try:
            return scheduler.take_all()
        except BaseException:
            run.stop.set()
            checks.stop_all()
            raise


class _Scheduler:
    """Decides in one thread. Only `build` runs in the others."""

    def __init__(
        self,
        run: RunContext,
        workspace: Workspace,
        queue: Queue,
        jobs: int,
        pool: ThreadPoolExecutor,
        on_end: Callable[[Ending], None],
    ) -> None:
        self._run, self._workspace, self._queue = run, workspace, queue
        self._jobs, self._pool, self._on_end = jobs, pool, on_end
        self._claims = Claims(run, workspace)
        self._group_of = {name: group for group in queue.groups for name in group}
        self._running: dict[str, Future[Ending]] = {}
        self._endings: dict[str, Ending] = {}
        self._causes: dict[str, Outcome] = {}

    def take_all(self) -> Results:
        order = self._queue.order
        left = self._take(order)
        # The run that held these may have finished them, or died.
        left = self._take(left)
        for name in left:
            self._end(self._left_over(name))
        held = [name for name in left if self._endings[name].outcome == "skipped"]
        endings = [self._endings[name] for name in order]
        return Results(endings, frozenset(self._causes.values()), held)

    def _take(self, names: list[str]) -> list[str]:
        """Build what this run can claim. Returns the changes that have not ended."""
        elsewhere: set[Group] = set()
        while True:
            for name in names:
                if self._run.stop.is_set() or len(self._running) >= self._jobs:
                    break
                if self._group_of[name] not in elsewhere and self._is_due(name):
                    try:
                        self._start(name, elsewhere)
                    except (UserError, OSError) as error:
                        self._end(self._failure(name, error))
            if not self._running:
                return [name for name in names if name not in self._endings]
            self._await_one()

    def _is_due(self, name: str) -> bool:
        if name in self._endings or name in self._running:
            return False
        return all(it in self._endings for it in self._queue.needs[name] if it in self._group_of)

    def _start(self, name: str, elsewhere: set[Group]) -> None:
        """Start a change, or end it, or add its group to those that another run holds."""
        run, workspace = self._run, self._workspace
        needs = [
            self._endings.get(it) or outside_ending(workspace, it) for it in self._queue.needs[name]
        ]
        if unmet := [need for need in needs if need.outcome != "verified"]:
            self._skip(name, unmet)
        elif time.time() >= run.deadline and not built(workspace, name):
            self._end(self._unbuilt(name, "waiting", Notice("run.deadline")))
        elif self._claims.take(self._group_of[name]):
            commits = _unmerged_commits(workspace, needs)
            self._running[name] = self._pool.submit(build, run, name, commits)
        else:
            elsewhere.add(self._group_of[name])

    def _skip(self, name: str, unmet: list[Ending]) -> None:
        names = [need.name for need in unmet]
        ending = self._unbuilt(name, "skipped", Notice("queue.dependency_unmet", names=names))
        causes = {self._causes.get(need.name, need.outcome) for need in unmet}
        cause = next(it for it in _EXIT_STATUS if it in causes)
        self._end(attrs.evolve(ending, next_command=_command(*names, name)), cause)

    def _await_one(self) -> None:
        while not wait(self._running.values(), _POLL_SECONDS, FIRST_COMPLETED).done:
            if self._run.stop.is_set():
                # Again and again, since a command may have started just after the last call.
                checks.stop_all()
            else:
                self._claims.renew()
        for name in [name for name, future in self._running.items() if future.done()]:
            future = self._running.pop(name)
            error = future.exception()
            ending = self._failure(name, error) if error else future.result()
            # Ctrl-C also reaches git, which then seems to have failed.
            if not (self._run.stop.is_set() and ending.outcome == "failed"):
                self._end(ending)

    def _end(self, ending: Ending, cause: Outcome | None = None) -> None:
        self._endings[ending.name] = ending
        self._causes[ending.name] = cause or ending.outcome
        group = self._group_of[ending.name]
        if all(name in self._endings for name in reversed(group)):
            self._claims.release(group)
        self._on_end(ending)

    def _left_over(self, name: str) -> Ending:
        with suppress(UserError):
            if ending := built(self._workspace, name):
                return ending
        if self._run.stop.is_set():
            return self._unbuilt(name, "waiting", Notice("queue.interrupted"))
        return self._unbuilt(name, "skipped", Notice("queue.held"))

    def _failure(self, name: str, error: BaseException) -> Ending:
        if isinstance(error, UserError):
            return self._unbuilt(name, "failed", error.notice)
        return self._unbuilt(name, "failed", Notice("queue.crashed", error=mask(repr(error))))

    def _unbuilt(self, name: str, outcome: Outcome, why: Notice) -> Ending:
        """End a change that `build` did not, with the branch and the cost of any earlier work."""
        workspace, branch = self._workspace, workflow.branch_of(name)
        ending = Ending(name, outcome, self._run.voice.tell(why), next_command=_command(name))
        with suppress(UserError):
            billed = workspace.store.balance(workspace.item(name)).spent.billed
            ending = attrs.evolve(ending, billed=billed)
        if commit := workflow.commit_of(workspace.cwd, f"refs/heads/{branch}"):
            return attrs.evolve(ending, branch=branch, commit=commit)
        return ending


def _unmerged_commits(workspace: Workspace, needs: Sequence[Ending]) -> list[str]:
    root = Checkout(workspace).root
    return [
        it.commit for it in needs if it.commit and not workflow.is_merged(root, it.name, it.commit)
    ]


def _command(*names: str) -> str:
    return shlex.join(["opsx", "run", *names])
