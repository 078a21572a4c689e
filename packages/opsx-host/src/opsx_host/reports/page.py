"""Gathers the HTML report. Spend comes from the ledger's sums, and not from each cost event."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime

import attrs

from opsx_host.ledger import Cap, Dimension, Scope, Store, Totals, Verdict, WorkItem, add
from opsx_host.reports import cost_report
from opsx_host.reports.efficiency import efficiency_of
from opsx_host.workflow._budgets import budget_row, limits_of
from opsx_host.workflow._workspace import Workspace
from opsx_render.costs import CostRow, cost_warnings
from opsx_render.report import MOST_BUDGETS, Page, Reviews
from opsx_render.status import AttentionRow, BudgetRow
from opsx_routing import loops
from opsx_routing.calibration import judgement

__all__ = ["page_of"]

_SHORT_COMMIT = 8


def page_of(workspace: Workspace, scope: Scope) -> Page:
    """Gather spend and reviews within a scope, and budgets and attention items as they are now."""
    store, now = workspace.store, attrs.evolve(scope, since=None)
    days = cost_report(store, scope, "day")
    budgets, unlisted = _budgets(workspace, scope)
    return Page(
        project=workspace.cwd.name if scope.project else None,
        change=scope.item,
        since=scope.since,
        made=datetime.fromtimestamp(workspace.clock()).astimezone(),
        total=days.total,
        days={date.fromisoformat(row.name): row.spend for row in days.rows},
        changes=_changes(workspace, scope),
        models=_rows(store, scope, "model"),
        agents=_rows(store, scope, "agent"),
        budgets=budgets,
        unlisted_budgets=unlisted,
        attention=tuple(
            AttentionRow(
                opened.id,
                opened.kind,
                opened.item.change,
                _label(workspace, scope, opened.item),
                opened.message,
            )
            for opened in reversed(store.attention(now))
        ),
        reviews=tuple(_reviews(store.history(scope, Verdict))),
        efficiency=efficiency_of(workspace, scope),
        warnings=tuple(cost_warnings(days)),
    )


def _rows(store: Store, scope: Scope, by: Dimension) -> tuple[CostRow, ...]:
    return tuple(CostRow(name, sums) for (name,), sums in store.totals(scope, [by]).items())


def _changes(workspace: Workspace, scope: Scope) -> tuple[CostRow, ...]:
    """List each change, and all sessions outside any as one row without a name."""
    rows, sessions = [], []
    for (project, name), sums in workspace.store.totals(scope, ["project", "change"]).items():
        if (item := WorkItem(project, name)).change:
            rows.append(CostRow(_label(workspace, scope, item), sums))
        else:
            sessions.append(sums)
    if sessions:
        rows.append(CostRow("", add(sessions)))
    return tuple(rows)


def _label(workspace: Workspace, scope: Scope, item: WorkItem) -> str:
    """Two projects may each have a change of one name."""
    if scope.project:
        return item.name
    project = workspace.cwd.name if item.project == workspace.project_id else item.project
    is_commit = len(project) in (40, 64) and project.isalnum()
    return f"{item.name} · {project[:_SHORT_COMMIT] if is_commit else project}"


def _budgets(workspace: Workspace, scope: Scope) -> tuple[tuple[BudgetRow, ...], int]:
    """List the fullest budgets, and count the rest. Only this project's `opsx.yml` is known."""
    here = Scope(project=workspace.project_id, item=scope.item)
    caps = {cap.item.name: cap for cap in workspace.store.history(here, Cap)}
    spent = {name: sums for (name,), sums in workspace.store.totals(here, ["change"]).items()}
    live = None
    if workspace.project and not scope.item:
        live = set(map(workspace.item, workspace.names()))
    fullness = {}
    for name in {*spent, *caps}:
        item, sums = WorkItem(workspace.project_id, name), spent.get(name, Totals())
        if item.change and live is not None and item not in live:
            continue
        limits = limits_of(workspace.config, item, caps.get(name))
        gauges = ((sums.billed, limits.money), (sums.tokens, limits.tokens))
        if shares := [used / cap if cap else 1 for used, cap in gauges if cap is not None]:
            fullness[item] = max(shares)
    listed = sorted(fullness, key=lambda item: (-fullness[item], item.name))[:MOST_BUDGETS]
    return tuple(budget_row(workspace, item) for item in listed), len(fullness) - len(listed)


def _reviews(verdicts: Sequence[Verdict]) -> Iterator[Reviews]:
    for loop in loops.ROUNDS:
        rounds = defaultdict(list)
        for verdict in verdicts:
            if verdict.loop == loop:
                rounds[verdict.item, verdict.round or verdict.id].append(verdict.outcome)
        taken: Counter[WorkItem] = Counter()
        approved_in: Counter[int] = Counter()
        void = 0
        for (item, _), outcomes in rounds.items():
            if (approved := judgement(outcomes)) is None:
                void += 1
                continue
            taken[item] += 1
            if approved:
                approved_in[taken.pop(item)] += 1
        if rounds:
            yield Reviews(loop, len(rounds), dict(approved_in), len(taken), void)
