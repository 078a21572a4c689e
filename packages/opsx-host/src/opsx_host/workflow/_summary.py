"""Gathers a change's summary from its receipt, its files and the ledger."""

import attrs

from opsx_host.errors import UserError
from opsx_host.ledger import Accepted, Checked, ChecksFailed, Verdict, WorkItem, add
from opsx_host.openspec import Change, Progress, Project
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._checks import excused_in
from opsx_host.workflow._quota import quota_shares
from opsx_host.workflow._receipt import Receipt, read_receipt, receipt_obstacles
from opsx_host.workflow._review_card import own_flags
from opsx_host.workflow._rounds import open_findings
from opsx_host.workflow._verification import some_of
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_render.prompts import finding_line
from opsx_render.summary import CheckRow, Summary
from opsx_routing import loops


def change_summary(workspace: Workspace, project: Project, change: Change) -> Summary:
    """Gather a change, open or archived. In a clone without the ledger, the receipt is enough."""
    item, receipt = workspace.latest_item(change.name), read_receipt(change)
    scope, is_open = workspace.scope(item), change == workspace.change(change.name)
    events = workspace.store.history(scope, Verdict, ChecksFailed)
    verdicts = [event for event in events if isinstance(event, Verdict)]
    rounds = {name: {v.round for v in verdicts if v.loop == name} for name in loops.ROUNDS}
    checks = _checks(workspace, item, receipt)
    # The files of an archived change have moved on, which says nothing against it.
    compared = attrs.evolve(receipt, files={}) if receipt and not is_open else receipt
    obstacles = receipt_obstacles(project, change, compared)
    if receipt and not is_open and (paths := _accepted_edits(workspace, item, receipt)):
        obstacles.append(Notice("verify.files_changed", paths=some_of(paths)))
    if any(row.status in ("failed", "timed_out") for row in checks):
        obstacles.append(Notice("verify.checks_fail"))
    files, flags = (receipt.files, receipt.flags) if receipt else ({}, ())
    if is_open and not receipt:
        checkout = Checkout(workspace)
        files, flags = checkout.own_files(change, item), own_flags(checkout, change, item)
    spend = workspace.store.totals(scope, ["agent", "model"])
    total, progress = add(spend.values()), _progress(change)
    return Summary(
        name=change.name,
        why=change.why(),
        obstacles=obstacles,
        tasks=(progress.done, progress.total),
        files={path: blob is not None for path, blob in files.items()},
        checks=checks,
        flags=[(flag.kind, " ".join([flag.path, *flag.names])) for flag in flags],
        rounds={name: len(found) for name, found in rounds.items()},
        failed_checks=len(events) - len(verdicts),
        reviewer=receipt.reviewer if receipt else "",
        findings=_remaining(verdicts),
        models=[(agent, model) for agent, model in spend if agent in loops.LOOP_OF],
        cost=(total.billed, total.value, total.tokens) if total.calls else None,
        quota=quota_shares(workspace, item),
    )


def _accepted_edits(workspace: Workspace, item: WorkItem, receipt: Receipt) -> list[str]:
    """List the reviewed files that had other content when the user accepted the change."""
    events = workspace.store.history(workspace.scope(item), Verdict, Accepted)
    files = events[-1].files if events and isinstance(events[-1], Accepted) else ()
    return [path for path, blob in files if receipt.files.get(path, blob) != blob]


def _checks(workspace: Workspace, item: WorkItem, receipt: Receipt | None) -> list[CheckRow]:
    runs = workspace.store.history(workspace.scope(item), Checked)
    later = [run for run in runs if not run.baseline] or (runs if receipt else [])
    if not later:
        recorded = receipt.checks if receipt else ()
        return [CheckRow(it.run, "excused" if it.failed_before else "passed") for it in recorded]
    excused = excused_in(runs, later[-1].checkout)
    return [
        CheckRow(it.run, "excused" if it.status != "passed" and it.run in excused else it.status)
        for it in later[-1].results
    ]


def _remaining(verdicts: list[Verdict]) -> list[str]:
    """List the findings that are open, and all the code reviews' advice."""
    findings = [finding for name in loops.ROUNDS for finding in open_findings(verdicts, name)]
    code = [verdict for verdict in verdicts if verdict.loop == "code"]
    findings += [f for verdict in code for f in verdict.findings if f.severity == "P2"]
    return list(dict.fromkeys(map(finding_line, findings)))


def _progress(change: Change) -> Progress:
    try:
        return change.progress()
    except UserError:
        return Progress(0, 0)
