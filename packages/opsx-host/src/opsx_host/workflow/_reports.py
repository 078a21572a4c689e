"""Books what the four agents report. A report comes from a model, so any part may be malformed."""

import math
from collections.abc import Iterator, Mapping
from typing import Literal

from opsx_host.errors import Refusal
from opsx_host.ledger import Dispatch, Finding, Report, Verdict, WorkItem
from opsx_host.openspec import Entry, Scratchpad
from opsx_host.workflow._attention import raise_attention, settle
from opsx_host.workflow._bench import Bench
from opsx_host.workflow._rounds import loops_of, stop_of
from opsx_render import Notice
from opsx_render.costs import money
from opsx_render.prompts import finding_line, prompt
from opsx_routing import CRITICS, budget, loops

_LONGEST_SUMMARY = 600
_LONGEST_FINDING = 2000
_MOST_FINDINGS = 100
_LARGEST_ESTIMATE = 1_000_000
_SEVERITIES: Mapping[str, Literal["P0", "P1", "P2"]] = {"P0": "P0", "P1": "P1", "P2": "P2"}


def record_report(
    bench: Bench, item: WorkItem, report: object, *, id: str, thread: str, agent: str
) -> Iterator[Notice | str]:
    """Book a coder's or planner's report. Yield what the user should hear."""
    fields = _fields(report)
    blocked = _word(fields.get("status")) == "blocked"
    summary, usd = _text(fields.get("summary"), _LONGEST_SUMMARY), fields.get("budget_usd")
    estimate = None
    if agent == "planner" and isinstance(usd, int | float) and not isinstance(usd, bool):
        estimate = budget.nano(float(usd)) if 0 < usd < _LARGEST_ESTIMATE else None
    status: Literal["done", "blocked"] = "blocked" if blocked else "done"
    event = Report(
        id=id,
        at=bench.clock(),
        item=item,
        thread=thread,
        agent=agent,
        status=status,
        summary=summary,
        estimate=estimate,
    )
    bench.store.append([event])
    if blocked:
        yield _blocked(bench, item, agent, summary)
    if estimate:
        usd = math.ceil(estimate / budget.NANO)
        yield Notice("workflow.proposed", item=item.name, estimate=money(estimate), usd=usd)


def record_review(
    bench: Bench,
    item: WorkItem,
    report: object,
    *,
    id: str,
    thread: str,
    agent: str,
    round: str,
    model: str,
    below_floor: bool = False,
) -> Iterator[Notice | str]:
    """Book a review once, with its findings and any stop. Yield what the user should hear."""
    fields, name = _fields(report), loops.LOOP_OF[agent]
    status, listed = _word(fields.get("status")), fields.get("findings") or []
    findings = tuple(map(_finding, listed if isinstance(listed, list) else [listed]))
    verdict = _word(fields.get("verdict")) if status == "done" else None
    outcome = loops.outcome(verdict, (f.severity for f in findings), below_floor=below_floor)
    event = Verdict(
        id=id,
        at=bench.clock(),
        item=item,
        thread=thread,
        agent=agent,
        loop=name,
        round=round,
        outcome=outcome,
        model=model,
        summary=_text(fields.get("summary"), _LONGEST_SUMMARY),
        findings=tuple(sorted(findings, key=lambda f: f.severity)[:_MOST_FINDINGS]),
    )
    if not bench.store.append([event]):
        return
    loop = loops_of(bench, item)[name]
    if status == "blocked":
        yield _blocked(bench, item, agent, event.summary)
    elif outcome in ("unreadable", "below_floor"):
        yield Notice(f"workflow.{outcome}", agent=agent, model=model)
    if stop := stop_of(bench, item, loop):
        yield stop.message
    elif loop.phase == "approved":
        settle(bench, item, "review", lambda about: about == name)
    if change := bench.change(item.change):
        try:
            _note_findings(change.scratchpad, event, closing=loop.phase == "approved")
        except Refusal as refusal:
            yield refusal.notice


def record_dispatch(bench: Bench, dispatch: Dispatch) -> None:
    """Book the start of an agent's run, which answers whatever had blocked that agent."""
    if bench.store.append([dispatch]):
        settle(
            bench, dispatch.item, "blocked", lambda about: about.startswith(f"{dispatch.agent} ")
        )


def is_closure(entry: Entry) -> bool:
    """Say whether a scratchpad entry only records that an approval closed a finding."""
    return entry.author in CRITICS and entry.supersedes is not None


def _note_findings(scratchpad: Scratchpad, verdict: Verdict, *, closing: bool) -> None:
    live = [e for e in scratchpad.live() if e.author == verdict.agent and not is_closure(e)]
    for entry in live if closing else ():
        if entry.text.startswith(loops.BLOCKING):
            evidence = prompt("closed_evidence", model=verdict.model)
            scratchpad.append(
                "verification",
                verdict.agent,
                prompt("closed"),
                supersedes=entry.id,
                evidence=evidence,
            )
    noted = {entry.text for entry in live}
    for line in dict.fromkeys(map(finding_line, verdict.findings)):
        if line not in noted:
            scratchpad.append("open-issues", verdict.agent, line)


def _blocked(bench: Bench, item: WorkItem, agent: str, summary: str) -> str:
    notice = Notice("workflow.blocked", item=item.name, agent=agent, summary=summary)
    return raise_attention(bench, item, "blocked", f"{agent} {summary}", lambda _: notice).message


def _finding(entry: object) -> Finding:
    """What cannot be read as advice must be fixed."""
    fields = _fields(entry) or {"message": entry}
    return Finding(
        _SEVERITIES.get(_word(fields.get("severity")).upper(), "P1"),
        _text(fields.get("message"), _LONGEST_FINDING),
        _text(fields.get("file"), _LONGEST_SUMMARY) or None,
    )


def _fields(value: object) -> Mapping[str, object]:
    return value if isinstance(value, dict) else {}


def _text(value: object, longest: int) -> str:
    text = " ".join(str(value or "").split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _word(value: object) -> str:
    return _text(value, 20).lower()
