"""Says when the user's checks must run, keeps their results, and rejects work that fails them.

The caller runs the `Job`, since it may take many minutes. `round` names one attempt at a dispatch.
"""

import hashlib
import time
import uuid
from collections.abc import Container, Sequence
from contextlib import suppress
from typing import Literal

import attrs

from opsx_host.checks import Command, Job, Outcome
from opsx_host.ledger import (
    Based,
    Checked,
    CheckResult,
    ChecksFailed,
    Dispatch,
    Resolved,
    Worked,
    WorkItem,
)
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._rounds import loops_of, stop_of
from opsx_render import Notice
from opsx_render.secrets import mask
from opsx_routing.loops import LOOP_OF

_SLACK_SECONDS = 3

ChecksState = Literal["passed", "failed", "outdated", "none"]


@attrs.frozen
class DueChecks:
    """A run of the checks that a dispatch waits for."""

    item: WorkItem
    round: str
    job: Job
    baseline: bool


def due_checks(checkout: Checkout, item: WorkItem, agent: str, round: str) -> DueChecks | None:
    """Return what must run before an agent starts: a baseline, or the checks before a review."""
    workspace = checkout.workspace
    if not (workspace.config.checks and workspace.change_of(item)):
        return None
    baseline = agent == "coder" and _is_untouched(checkout, item)
    if not (baseline or agent == "code-reviewer"):
        return None
    known = result_for(checkout, item, round)
    if not known:
        return checks_now(checkout, item, round, baseline=baseline)
    if known.item != item or (baseline and not known.baseline):
        id, at = uuid.uuid4().hex, workspace.clock()
        _append(checkout, attrs.evolve(known, id=id, at=at, item=item, baseline=baseline))
    return None


def checks_now(
    checkout: Checkout, item: WorkItem, round: str, *, baseline: bool = False
) -> DueChecks:
    """Return a run of the checks, whether or not their result is known."""
    workspace = checkout.workspace
    commands = tuple(Command(check.run, check.timeout) for check in workspace.config.checks)
    job = Job(checkout.root, commands, checkout.produced)
    return DueChecks(item, _attempt(checkout, item, round), job, baseline)


def record_checks(checkout: Checkout, due: DueChecks, outcome: Outcome) -> Checked:
    """Keep the results of a run."""
    # A file that the checks have stopped writing may have been somebody's work all along.
    began = time.time() - sum(result.seconds for result in outcome.results) - _SLACK_SECONDS
    produced = {*outcome.produced, *_written_since(checkout, due.job.skip, began)}
    produced -= _announced(checkout)
    results = tuple(
        CheckResult(mask(result.run), result.status, result.seconds, result.output)
        for result in outcome.results
    )
    event = Checked(
        at=checkout.workspace.clock(),
        item=due.item,
        checkout=checkout.id,
        key=_key(checkout, due.item, outcome.tree or ""),
        round=due.round,
        baseline=due.baseline,
        results=results,
        produced=tuple(sorted(produced)),
    )
    return _append(checkout, event)


def result_for(checkout: Checkout, item: WorkItem, round: str = "") -> Checked | None:
    """Return the result for the tree as it is, or else the one that this attempt has got.

    Resolving an item discards earlier failures, whose cause may have been outside the tree.
    """
    workspace, key = checkout.workspace, _key(checkout, item, checkout.tree)
    attempt = _attempt(checkout, item, round)
    for event in reversed(checkout.checked):
        if attempt and (event.item, event.round) == (item, attempt):
            return event
        if key and event.key == key:
            resolved = workspace.store.history(workspace.scope(item), Resolved)
            is_discarded = _failures(event) and any(it.at >= event.at for it in resolved)
            return None if is_discarded else event
    return None


def last_result(checkout: Checkout, item: WorkItem) -> Checked | None:
    """Return a change's newest result, whatever has been edited since."""
    return next((event for event in reversed(checkout.checked) if event.item == item), None)


def baseline_failures(checkout: Checkout, item: WorkItem) -> dict[str, CheckResult]:
    """Return the checks that failed before the change's first coder, by command."""
    return excused_in([event for event in checkout.checked if event.item == item], checkout.id)


def blocking(checkout: Checkout, item: WorkItem, checked: Checked | None) -> list[CheckResult]:
    """List the failures that count against a change."""
    return _unexcused(checked, baseline_failures(checkout, item)) if checked else []


def blocks_on_record(runs: Sequence[Checked]) -> bool:
    """Say whether the newest of a change's runs, in any checkout, has a failure that counts."""
    return bool(_unexcused(runs[-1], excused_in(runs, runs[-1].checkout)))


def excused_in(runs: Sequence[Checked], checkout: str) -> dict[str, CheckResult]:
    """Return the failures of one checkout's newest baseline among a change's runs, by command."""
    baselines = [run for run in runs if run.baseline and run.checkout == checkout]
    return {result.run: result for result in _failures(baselines[-1])} if baselines else {}


def checks_state(checkout: Checkout, item: WorkItem) -> ChecksState:
    """Say how the tree as it is stands with the checks."""
    workspace, last = checkout.workspace, last_result(checkout, item)
    if not workspace.config.checks:
        return "none"
    if not last:
        return "outdated"
    if checkout.repository:
        current = result_for(checkout, item)
    else:
        dispatches = workspace.store.history(workspace.scope(item), Dispatch)
        edited = any(event.agent == "coder" and event.at >= last.at for event in dispatches)
        current = None if edited else last
    if not current:
        return "outdated"
    return "failed" if blocking(checkout, item, current) else "passed"


def reject(
    checkout: Checkout, item: WorkItem, round: str, failures: Sequence[CheckResult]
) -> Notice | str:
    """Count failed checks against the code loop, once for each attempt. Returns the message."""
    workspace = checkout.workspace
    id = f"checks:{item.project}:{item.name}:{_attempt(checkout, item, round)}"
    workspace.store.append(
        [ChecksFailed(id=id, at=workspace.clock(), item=item, results=tuple(failures))]
    )
    if stop := stop_of(workspace, item, loops_of(workspace, item)["code"]):
        return stop.message
    return Notice("verify.rejected", item=item.name, checks=[result.run for result in failures])


def begin_work(checkout: Checkout, item: WorkItem) -> None:
    """Record the base of a change's diff, if its first coder is about to start."""
    is_first = not checkout.base(item) and _is_untouched(checkout, item)
    if checkout.workspace.change_of(item) and is_first:
        at = checkout.workspace.clock()
        checkout.workspace.store.append(
            [Based(at=at, item=item, checkout=checkout.id, tree=checkout.tree)]
        )


def _attempt(checkout: Checkout, item: WorkItem, round: str) -> str:
    """One answer of a model can send a coder and then ask for a review, so coders count too."""
    dispatches = checkout.workspace.store.history(checkout.workspace.scope(item), Dispatch)
    return f"{round}:{sum(event.agent == 'coder' for event in dispatches)}" if round else ""


def _is_untouched(checkout: Checkout, item: WorkItem) -> bool:
    """Once there is work, a failure may be its own, and must not become the baseline."""
    workspace = checkout.workspace
    events = workspace.store.history(workspace.scope(item), Dispatch, ChecksFailed)
    return not any(isinstance(e, ChecksFailed) or LOOP_OF.get(e.agent) == "code" for e in events)


def _key(checkout: Checkout, item: WorkItem, tree: str) -> str:
    """Name the content that a result holds for. Ticks and notes are no part of it."""
    if not (checkout.repository and tree):
        return ""
    checks, change = checkout.workspace.config.checks, checkout.workspace.change_of(item)
    parts = [checkout.content_key(tree), repr(checks)]
    if change and any("openspec" in check.run for check in checks):
        parts.append(change.digest())
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:32]


def _written_since(checkout: Checkout, paths: Sequence[str], since: float) -> list[str]:
    top, written = checkout.repository.top if checkout.repository else checkout.root, []
    for path in paths:
        with suppress(OSError):
            if (top / path).lstat().st_mtime >= since:
                written.append(path)
    return written


def _announced(checkout: Checkout) -> set[str]:
    """List the files that coders have written by name since the previous run."""
    since = checkout.checked[-1].at if checkout.checked else 0
    events = checkout.workspace.store.history(checkout.workspace.scope(), Worked)
    recent = [event for event in events if event.checkout == checkout.id and event.at >= since]
    named = [event for event in recent if event.thread and not event.tree]
    return {path for event in named for path in event.paths}


def _append(checkout: Checkout, event: Checked) -> Checked:
    known = checkout.checked
    checkout.workspace.store.append([event])
    known.append(event)
    return event


def _unexcused(checked: Checked, excused: Container[str]) -> list[CheckResult]:
    return [result for result in _failures(checked) if result.run not in excused]


def _failures(checked: Checked) -> list[CheckResult]:
    return [result for result in checked.results if result.status != "passed"]
