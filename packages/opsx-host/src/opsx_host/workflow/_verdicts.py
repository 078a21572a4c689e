"""Books what the four agents report. A report comes from a model, so any part may be malformed."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from opsx_host.errors import UserError
from opsx_host.ledger import Finding, Report, Verdict, WorkItem
from opsx_host.openspec import NewNote, Note, live_entries, stored_text
from opsx_host.workflow._attention import raise_attention, settle
from opsx_host.workflow._rounds import loops_of, stop_of
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_render.costs import money
from opsx_render.prompts import finding_line, prompt
from opsx_render.secrets import mask
from opsx_routing import CRITICS, budget, loops

_LONGEST_SUMMARY = 600
_LONGEST_FINDING = 2000
_MOST_FINDINGS = 100
_LARGEST_ESTIMATE = 1_000_000
_SEVERITIES: Mapping[str, Literal["P0", "P1", "P2"]] = {"P0": "P0", "P1": "P1", "P2": "P2"}


def record_report(
    workspace: Workspace,
    item: WorkItem,
    report: object,
    id: str,
    thread: str,
    agent: str,
    progress: Literal["unknown", "none", "edited", "ticked"],
) -> tuple[list[Notice | str], Notice | None]:
    """Book a coder's or planner's report. Returns warnings, and the cap that it proposes."""
    fields = _fields(report)
    blocked = _word(fields.get("status")) == "blocked"
    summary, usd = _stored(fields.get("summary"), _LONGEST_SUMMARY), fields.get("budget_usd")
    estimate = None
    if agent == "planner" and isinstance(usd, int | float) and not isinstance(usd, bool):
        estimate = budget.nano(float(usd)) if 0 < usd < _LARGEST_ESTIMATE else None
    event = Report(
        id=id,
        at=workspace.clock(),
        item=item,
        thread=thread,
        agent=agent,
        status="blocked" if blocked else "done",
        summary=summary,
        estimate=estimate,
        progress=progress,
        verification=_stored(_joined(fields.get("verification")), _LONGEST_SUMMARY),
    )
    workspace.store.append([event])
    warnings: list[Notice | str] = [_blocked(workspace, item, agent, summary)] if blocked else []
    if not estimate:
        return warnings, None
    usd = math.ceil(estimate / budget.NANO)
    return warnings, Notice("workflow.proposed", item=item.name, estimate=money(estimate), usd=usd)


def record_review(
    workspace: Workspace,
    item: WorkItem,
    report: object,
    *,
    id: str,
    thread: str,
    agent: str,
    round: str,
    model: str,
    below_floor: bool = False,
    moved: Notice | None = None,
    partial: bool = False,
    tree: str = "",
    secrets: Collection[str] = (),
) -> list[Notice | str]:
    """Decide what a review amounts to and book it once. Returns what to warn the user of.

    `moved` says what changed under the reviewer. `partial` is true while others of its round are
    to report. `secrets` are values to mask besides those that look like credentials.
    """
    fields, name = _fields(report), loops.LOOP_OF[agent]
    status, findings = _word(fields.get("status")), read_findings(fields.get("findings"), secrets)
    change, severities = workspace.change_of(item), [finding.severity for finding in findings]
    verdict = _word(fields.get("verdict")) if status == "done" else None
    outcome = loops.outcome(verdict, severities, below_floor=below_floor, moved=bool(moved))
    event = Verdict(
        id=id,
        at=workspace.clock(),
        item=item,
        thread=thread,
        agent=agent,
        loop=name,
        round=round,
        outcome=outcome,
        model=model,
        summary=_stored(fields.get("summary"), _LONGEST_SUMMARY, secrets),
        findings=findings,
        partial=partial,
        tree=tree,
        documents=change.digest() if change else "",
    )
    if not workspace.store.append([event]):
        return []
    loop = loops_of(workspace, item)[name]
    warnings: list[Notice | str] = []
    if status == "blocked":
        warnings.append(_blocked(workspace, item, agent, event.summary))
    elif outcome in ("unreadable", "below_floor"):
        warnings.append(Notice(f"workflow.{outcome}", agent=agent, model=model))
    elif outcome == "moved":
        warnings.append(Notice("verify.moved", agent=agent, why=moved))
    if stop := stop_of(workspace, item, loop):
        warnings.append(stop.message)
    elif loop.phase == "approved":
        settle(workspace, item, "review", lambda about: about == name)
    if change:
        closing = loop.phase == "approved" and not partial
        try:
            change.scratchpad.extend(lambda entries: _notes_of(event, entries, closing=closing))
        except UserError as error:
            warnings.append(error.notice)
    return warnings


def read_findings(listed: object, secrets: Collection[str] = ()) -> tuple[Finding, ...]:
    """Read a report's findings, the gravest first."""
    entries = listed if isinstance(listed, list) else filter(None, [listed])
    findings = dict.fromkeys(_finding(entry, secrets) for entry in entries)
    return tuple(sorted(findings, key=lambda finding: finding.severity)[:_MOST_FINDINGS])


def is_closure(entry: Note) -> bool:
    """Say whether a scratchpad entry only records that an approval closed a finding."""
    return entry.author in CRITICS and entry.supersedes is not None


def _notes_of(verdict: Verdict, entries: Sequence[Note], *, closing: bool) -> list[NewNote]:
    """List what a review adds to the scratchpad: its closures, and its findings that are new."""
    agent = verdict.agent
    live = [e for e in live_entries(entries) if e.author == agent and not is_closure(e)]
    evidence = prompt("closed_evidence", model=verdict.model)
    closures = [
        NewNote("verification", agent, prompt("closed"), entry.id, evidence)
        for entry in live
        if closing and entry.text.startswith(loops.BLOCKING)
    ]
    noted = {entry.text for entry in live}
    lines = dict.fromkeys(stored_text(finding_line(finding)) for finding in verdict.findings)
    return closures + [NewNote("open-issues", agent, line) for line in lines if line not in noted]


def _blocked(workspace: Workspace, item: WorkItem, agent: str, summary: str) -> str:
    notice = Notice("workflow.blocked", item=item.name, agent=agent, summary=summary)
    return raise_attention(
        workspace, item, "blocked", f"{agent} {summary}", lambda _: notice
    ).message


def _finding(entry: object, secrets: Collection[str]) -> Finding:
    """What cannot be read as advice must be fixed."""
    fields = _fields(entry) or {"message": entry}
    return Finding(
        _SEVERITIES.get(_word(fields.get("severity")).upper(), "P1"),
        _stored(fields.get("message"), _LONGEST_FINDING, secrets),
        _stored(fields.get("file"), _LONGEST_SUMMARY, secrets) or None,
    )


def _fields(value: object) -> Mapping[str, object]:
    return value if isinstance(value, dict) else {}


def _joined(value: object) -> object:
    return "; ".join(map(str, value)) if isinstance(value, list) else value


def _stored(value: object, longest: int, secrets: Collection[str] = ()) -> str:
    """Mask a text, put it on one line and cut it short."""
    text = _text(mask(str(value or ""), secrets), longest)
    # Joining lines can put a value next to its name.
    return mask(text)


def _text(value: object, longest: int) -> str:
    text = " ".join(str(value or "").split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _word(value: object) -> str:
    return _text(value, 20).lower()
