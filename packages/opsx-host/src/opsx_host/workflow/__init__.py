"""The rules of a change's work, which know nothing of omp.

`_admission` says who may start, `_thread_budget` which request may leave, and `_charging` books its
cost. `_runs` follows an agent to its report, and `_verdicts` decides a verdict.
"""

from opsx_host.workflow._admission import dispatch_refusal, loop_refusal, review_refusal
from opsx_host.workflow._attention import attention_items, raise_attention, resolve_attention
from opsx_host.workflow._branches import (
    branch_of,
    change_on_branch,
    commit_of,
    is_ancestor,
    is_merged,
    verified_branch,
)
from opsx_host.workflow._budgets import (
    budget_row,
    budget_rows,
    known_item,
    limits_of,
    move_cap,
    named_scope,
)
from opsx_host.workflow._charging import charge
from opsx_host.workflow._checkout import Checkout
from opsx_host.workflow._checks import (
    DueChecks,
    checks_now,
    due_checks,
    record_checks,
    reject,
)
from opsx_host.workflow._commands import check_command
from opsx_host.workflow._gate import Gate
from opsx_host.workflow._guards import WriteGuard
from opsx_host.workflow._later_writes import cover_writes, is_approved
from opsx_host.workflow._quota import last_readings, quota_report
from opsx_host.workflow._readings import readings_of, record_readings
from opsx_host.workflow._receipt import (
    Receipt,
    is_excused,
    read_receipt,
    receipt_obstacles,
    update_receipt,
)
from opsx_host.workflow._resume import handover_text, progress_text, resume_text
from opsx_host.workflow._review_card import failure_text, review_text
from opsx_host.workflow._rounds import loop_of, loops_of, without_moved
from opsx_host.workflow._routing import pick_for, record_routing, record_stall
from opsx_host.workflow._runs import AgentRun, Writer, our_agent
from opsx_host.workflow._status import change_status, project_status
from opsx_host.workflow._steps import Step, Trouble, next_step, record_request, request_of
from opsx_host.workflow._summary import change_summary
from opsx_host.workflow._terms import Terms, follow_creation, read_terms
from opsx_host.workflow._thread_budget import Pause, Permit, ThreadBudget, check_request
from opsx_host.workflow._user_only import check_config_writes, require_user
from opsx_host.workflow._verdicts import record_review
from opsx_host.workflow._verification import accept, current_loops, verification
from opsx_host.workflow._workspace import Workspace

__all__ = [
    "AgentRun",
    "Checkout",
    "DueChecks",
    "Gate",
    "Pause",
    "Permit",
    "Receipt",
    "Step",
    "Terms",
    "ThreadBudget",
    "Trouble",
    "Workspace",
    "WriteGuard",
    "Writer",
    "accept",
    "attention_items",
    "branch_of",
    "budget_row",
    "budget_rows",
    "change_on_branch",
    "change_status",
    "change_summary",
    "charge",
    "check_command",
    "check_config_writes",
    "check_request",
    "checks_now",
    "commit_of",
    "cover_writes",
    "current_loops",
    "dispatch_refusal",
    "due_checks",
    "failure_text",
    "follow_creation",
    "handover_text",
    "is_ancestor",
    "is_approved",
    "is_excused",
    "is_merged",
    "known_item",
    "last_readings",
    "limits_of",
    "loop_of",
    "loop_refusal",
    "loops_of",
    "move_cap",
    "named_scope",
    "next_step",
    "our_agent",
    "pick_for",
    "progress_text",
    "project_status",
    "quota_report",
    "raise_attention",
    "read_receipt",
    "read_terms",
    "readings_of",
    "receipt_obstacles",
    "record_checks",
    "record_readings",
    "record_request",
    "record_review",
    "record_routing",
    "record_stall",
    "reject",
    "request_of",
    "require_user",
    "resolve_attention",
    "resume_text",
    "review_refusal",
    "review_text",
    "update_receipt",
    "verification",
    "verified_branch",
    "without_moved",
]
