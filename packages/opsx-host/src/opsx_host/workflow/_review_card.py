"""Gathers what lets a code reviewer judge at once, and what a coder must know of failed checks."""

from collections.abc import Mapping

from opsx_host.git import FileChange
from opsx_host.ledger import ChecksFailed, Report, Verdict, WorkItem
from opsx_host.openspec import Change
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._checks import baseline_failures, result_for
from opsx_host.workflow._workspace import Workspace
from opsx_render import review
from opsx_routing import weakening

_LONGEST_DIFF = 60_000
_MOST_WATCHED = 300
_MOST_REPORTS = 8


def review_text(checkout: Checkout, change: Change, item: WorkItem, round: str) -> str:
    """Word the checks' results, the coders' reports, the flags and the diff."""
    workspace = checkout.workspace
    events = workspace.store.history(workspace.scope(item), Report, Verdict)
    reviews = [e for e in events if isinstance(e, Verdict) and _is_whole_review(e, round)]
    since = reviews[-1].at if reviews else 0
    reports = [e for e in events if isinstance(e, Report) and e.agent == "coder" and e.at >= since]
    checked = result_for(checkout, item, round) if workspace.config.checks else None
    parts = [
        review.checks_text(checked.results if checked else (), baseline_failures(checkout, item)),
        review.reports_text(reports[-_MOST_REPORTS:]),
    ]
    if not checkout.repository:
        return "\n\n".join(filter(None, [*parts, review.no_git_text()]))
    start = checkout.start_of(change, item)
    whole = shown = checkout.differences(item, start)
    parts.append(review.flags_text(own_flags(checkout, change, item), checkout.produced))
    # A change of the documents calls for a fresh look at all the code.
    earlier = reviews[-1].tree if reviews and reviews[-1].documents == change.digest() else ""
    again = bool(earlier) and checkout.repository.has(earlier)
    if again:
        start, shown = earlier, checkout.differences(item, earlier)
    patch = checkout.repository.patch(start, checkout.tree, shown, _LONGEST_DIFF) if shown else ""
    parts.append(review.diff_text(patch, _statuses(shown), _statuses(whole) if again else None))
    return "\n\n".join(filter(None, parts))


def own_flags(checkout: Checkout, change: Change, item: WorkItem) -> tuple[weakening.Flag, ...]:
    """Flag what in a change's diff could make the checks easier to pass."""
    repository = checkout.repository
    if not repository:
        return ()
    start = checkout.start_of(change, item)
    differences = checkout.differences(item, start)
    commands = [check.run for check in checkout.workspace.config.checks]
    watched = [path for path in differences if weakening.is_watched(path, commands)]
    # Reading is bounded, and a file that was only added is the least likely to weaken anything.
    watched.sort(key=lambda path: differences[path].status == "added")
    read = watched[:_MOST_WATCHED]
    before, after = repository.texts(start, read), repository.texts(checkout.tree, read)
    files = [weakening.ChangedFile(path, before.get(path), after.get(path)) for path in read]
    return tuple(weakening.flags(files, commands))


def failure_text(workspace: Workspace, item: WorkItem) -> str:
    """Word the failure of the checks that no review has followed."""
    for event in reversed(workspace.store.history(workspace.scope(item), ChecksFailed, Verdict)):
        if isinstance(event, ChecksFailed):
            return review.failures_text(event.results)
        if isinstance(event, Verdict) and event.loop == "code":
            break
    return ""


def _is_whole_review(verdict: Verdict, this_round: str) -> bool:
    readable = verdict.outcome in ("approve", "revise") and not verdict.partial
    return verdict.loop == "code" and verdict.round != this_round and readable


def _statuses(differences: Mapping[str, FileChange]) -> dict[str, str]:
    return {path: difference.status for path, difference in differences.items()}
