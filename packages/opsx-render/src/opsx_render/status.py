"""How changes, budgets and attention items stand, as text and as JSON."""

from collections.abc import Sequence
from typing import Literal

import attrs

from opsx_render._layout import flow
from opsx_render._voice import Notice, Voice, plain
from opsx_render.costs import NANO, count, money
from opsx_render.quota import WindowShare, share_json, share_lines

__all__ = [
    "AttentionRow",
    "BudgetRow",
    "ChangeStatus",
    "LoopRow",
    "VerificationRow",
    "amount",
    "attention_text",
    "budget_json",
    "budget_text",
    "pause_notice",
    "status_json",
    "status_line",
    "status_text",
]


@attrs.frozen
class AttentionRow:
    """An open attention item. `item` is the change, or the session outside any."""

    id: str
    kind: str
    change: str | None
    item: str
    message: str


@attrs.frozen(kw_only=True)
class BudgetRow:
    """A work item against its caps. In the `reserve`, only coder and planner are paused."""

    name: str
    change: str | None
    state: Literal["open", "warning", "reserve", "paused"]
    billed: int
    value: int
    tokens: int
    unpriced_calls: int
    money_cap: int | None
    token_cap: int | None
    held: int = 0
    proposed: int | None = None


@attrs.frozen
class LoopRow:
    """A review loop."""

    name: str
    phase: str
    round: int
    rounds: int


@attrs.frozen(kw_only=True)
class VerificationRow:
    """Whether a change is verified, or accepted by the user, and how its checks stand."""

    verified: bool
    checks: str
    accepted: bool
    in_git: bool
    #: The branch on which `opsx run` has verified it.
    branch: str | None = None


@attrs.frozen(kw_only=True)
class ChangeStatus:
    """A work item at a glance."""

    name: str
    done: int
    total: int
    loops: tuple[LoopRow, ...]
    budget: BudgetRow
    attention: int
    #: Why the tasks could not be counted. `done` and `total` then say nothing.
    tasks_error: Notice | None = None
    quota: tuple[WindowShare, ...] = ()
    verification: VerificationRow | None = None


def status_line(voice: Voice, status: ChangeStatus) -> str:
    """Word the one line that omp shows, with the loop that matters now."""
    started = [loop for loop in status.loops if loop.phase != "idle"]
    current = [loop for loop in started if loop.phase != "approved"] or started
    name = plain(status.name) if status.budget.change else "opsx"
    return " · ".join([name, *_parts(voice, status, current[-1:])])


def status_text(voice: Voice, changes: Sequence[ChangeStatus], active: str | None = None) -> str:
    """List changes, marking the active one."""
    lines = []
    for status in changes:
        head = f"{'*' if status.name == active else ' '} {plain(status.name)} "
        # The checkout lacks the files of a branch, which is no news.
        hidden = (
            ("idle", "stale") if status.verification and status.verification.branch else ("idle",)
        )
        loops = [loop for loop in status.loops if loop.phase not in hidden]
        lines += flow(head, [*_parts(voice, status, loops), *_verified(voice, status)], " · ")
        if status.tasks_error:
            lines.append(f"    {voice.tell(status.tasks_error)}")
        lines += share_lines(voice, status.quota)
    return "\n".join(lines) or voice.say("workflow.no_changes")


def status_json(status: ChangeStatus) -> dict[str, object]:
    """Give a change's status as data."""
    tasks: dict[str, object] = {"done": status.done, "total": status.total}
    if status.tasks_error:
        tasks = {"done": None, "total": None, "error": Voice().tell(status.tasks_error)}
    return {
        "name": status.name,
        **tasks,
        "complete": 0 < status.total == status.done,
        **(attrs.asdict(status.verification) if status.verification else {}),
        "loops": {
            loop.name: {"phase": loop.phase, "round": loop.round, "rounds": loop.rounds}
            for loop in status.loops
        },
        "budget": budget_json(status.budget),
        "attention": status.attention,
        "estimated_quota": list(map(share_json, status.quota)),
    }


def budget_text(voice: Voice, rows: Sequence[BudgetRow]) -> str:
    """List work items against their caps."""
    lines = []
    for row in rows:
        parts = [_against(voice, "money", row.billed, row.money_cap)]
        parts.append(_against(voice, "tokens", row.tokens, row.token_cap))
        if row.held:
            parts.append(voice.say("workflow.held", amount=money(row.held)))
        if row.unpriced_calls:
            parts.append(voice.say("workflow.unpriced_calls", calls=row.unpriced_calls))
        if row.proposed:
            parts.append(voice.say("workflow.proposed_cap", amount=money(row.proposed)))
        state = voice.say(f"workflow.state_{row.state}")
        lines += flow(f"{plain(row.name)} ", [state, *parts], " · ")
    return "\n".join(lines) or voice.say("workflow.no_changes")


def budget_json(row: BudgetRow) -> dict[str, object]:
    """Give a budget as data, with money in US dollars."""
    amounts = {
        "billed_usd": row.billed,
        "usd": row.value,
        "cap_usd": row.money_cap,
        "held_usd": row.held,
        "proposed_usd": row.proposed,
    }
    return {
        "name": row.name,
        "change": row.change,
        "state": row.state,
        **{key: None if nano is None else nano / NANO for key, nano in amounts.items()},
        "tokens": row.tokens,
        "cap_tokens": row.token_cap,
        "unpriced_calls": row.unpriced_calls,
    }


def attention_text(voice: Voice, rows: Sequence[AttentionRow]) -> str:
    """List open items."""
    lines = [
        f"{plain(r.id)}  {plain(r.kind)}  {plain(r.item)}\n    {plain(r.message)}" for r in rows
    ]
    return "\n".join(lines) or voice.say("workflow.no_items")


def amount(bound: str, figure: int) -> str:
    """Word a figure in the unit of a budget's bound."""
    return f"{count(figure)} tokens" if bound.startswith("tokens") else money(figure)


def pause_notice(bound: str, item: str, agent: str, spent: int, limit: int) -> Notice:
    """Say in one line what paused, and the command that continues."""
    more = "--tokens 5M" if bound.startswith("tokens") else "--usd 5"
    return Notice(
        f"workflow.paused_{bound.rpartition('_')[2]}",
        item=item,
        agent=agent,
        spent=amount(bound, spent),
        limit=amount(bound, limit),
        command=f"/opsx budget raise --change {item} {more}",
    )


def _parts(voice: Voice, status: ChangeStatus, loops: Sequence[LoopRow]) -> list[str]:
    budget = status.budget
    parts = []
    if status.tasks_error:
        parts.append(voice.say("openspec.tasks_unknown"))
    elif status.total:
        parts.append(voice.say("workflow.tasks", done=status.done, total=status.total))
    elif budget.change:
        parts.append(voice.say("workflow.no_tasks"))
    for loop in loops:
        phase = loop.phase if loop.phase in ("approved", "stale", "stopped") else "round"
        if (loop.name, loop.phase, loop.round) == ("proposal", "working", 1):
            phase = "unreviewed"
        name = Notice(f"workflow.name_{loop.name}")
        parts.append(
            voice.say(f"workflow.phase_{phase}", loop=name, round=loop.round, rounds=loop.rounds)
        )
    cap = "" if budget.money_cap is None else f"/{money(budget.money_cap)}"
    if budget.billed or cap or not budget.unpriced_calls:
        parts.append(money(budget.billed) + cap)
    if budget.value > budget.billed:
        parts.append(voice.say("workflow.on_plans", amount=money(budget.value - budget.billed)))
    if budget.unpriced_calls:
        parts.append(voice.say("workflow.unpriced_calls", calls=budget.unpriced_calls))
    if budget.state in ("reserve", "paused"):
        parts.append(voice.say(f"workflow.state_{budget.state}"))
    if status.attention:
        parts.append(f"{voice.symbol('warning')} {status.attention}")
    return parts


def _verified(voice: Voice, status: ChangeStatus) -> list[str]:
    """Before any work on the code there is nothing to say of checks."""
    row = status.verification
    has_code = any(loop.name == "code" and loop.phase != "idle" for loop in status.loops)
    if not row or not (has_code or row.accepted):
        return []
    if row.branch and not row.verified:
        return [voice.say("verify.status_on_branch", branch=row.branch)]
    words = [f"checks_{row.checks}"]
    if not row.in_git:
        words.append("outside_git")
    if row.verified or row.accepted:
        words.append("verified" if row.verified else "accepted")
    return [voice.say(f"verify.status_{word}") for word in words]


def _against(voice: Voice, unit: Literal["money", "tokens"], spent: int, cap: int | None) -> str:
    word = money if unit == "money" else count
    if cap is None:
        return voice.say(f"workflow.{unit}_uncapped", spent=word(spent))
    return voice.say(f"workflow.{unit}_capped", spent=word(spent), cap=word(cap))
