"""What comes next for a change that no orchestrator leads.

The step follows from the situation alone, so a run that was killed goes on by asking again.
"""

from typing import Literal

import attrs

from opsx_routing.loops import Phase

__all__ = ["Action", "Situation", "next_action"]

Action = Literal[
    "plan",
    "review_proposal",
    "code",
    "fix",
    "check",
    "reject",
    "commit",
    "review_code",
    "verified",
    "stopped",
    "idle",
    "blocked",
]

_MOST_IDLE = 2
_MOST_WITHOUT_TICK = 4


@attrs.frozen(kw_only=True)
class Situation:
    """What the ledger and the repository say of one change."""

    #: Whether it exists, with tasks.
    planned: bool = True
    #: Whether its proposal must be approved first: it was requested, or has open findings.
    proposal_due: bool = False
    #: Whether the planner has reported since the proposal was last sent back.
    proposal_answered: bool = False
    proposal: Phase = "idle"
    code: Phase = "idle"
    open_tasks: int = 0
    #: Whether a review or the checks have sent the code back, and no coder has reported since.
    fix_due: bool = False
    checks: Literal["passed", "failed", "outdated", "none"] = "none"
    #: Whether there is work to commit. A session commits nothing.
    uncommitted: bool = False
    #: Whether an agent waits for a decision of the user's.
    blocked: bool = False
    #: How many authors in a row have changed nothing, and how many have ticked nothing.
    idle_runs: int = 0
    runs_without_tick: int = 0


def next_action(now: Situation) -> Action:
    """Say what to do, or how the change has ended."""
    if "stopped" in (now.proposal, now.code):
        return "stopped"
    if now.blocked:
        return "blocked"
    action = _work(now)
    is_stuck = action == "code" and now.runs_without_tick >= _MOST_WITHOUT_TICK
    return "idle" if is_stuck or now.idle_runs >= _MOST_IDLE else action


def _work(now: Situation) -> Action:
    if not now.planned:
        return "plan"
    if now.proposal_due:
        return "review_proposal" if now.proposal_answered else "plan"
    if now.open_tasks:
        return "code"
    if now.fix_due:
        return "fix"
    if now.checks == "outdated":
        return "check"
    if now.checks == "failed":
        return "reject"
    if now.uncommitted:
        return "commit"
    return "verified" if now.code == "approved" else "review_code"
