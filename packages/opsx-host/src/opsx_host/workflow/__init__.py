"""A project's work as the ledger and OpenSpec's files have it: loops, budgets and attention.

Both the sidecar and the `opsx` command work through this room.
"""

from opsx_host.workflow._attention import attention_items, raise_attention, resolve_attention
from opsx_host.workflow._budgets import (
    budget_row,
    budget_rows,
    known_item,
    limits_of,
    move_cap,
    named_scope,
)
from opsx_host.workflow._gate import Gate
from opsx_host.workflow._guards import Snapshot, check_command, check_write, undo_breach
from opsx_host.workflow._quota import last_readings, quota_report, quota_shares
from opsx_host.workflow._readings import readings_of, record_readings
from opsx_host.workflow._reports import record_dispatch, record_report, record_review
from opsx_host.workflow._resume import handover_text, resume_text
from opsx_host.workflow._rounds import last_rejection, loop_of, loops_of, stop_of, verdicts_since
from opsx_host.workflow._status import change_status, project_status
from opsx_host.workflow._terms import Terms, follow_creation, read_terms
from opsx_host.workflow._user_only import check_config_write, require_user
from opsx_host.workflow._workspace import Workspace

__all__ = [
    "Gate",
    "Snapshot",
    "Terms",
    "Workspace",
    "attention_items",
    "budget_row",
    "budget_rows",
    "change_status",
    "check_command",
    "check_config_write",
    "check_write",
    "follow_creation",
    "handover_text",
    "known_item",
    "last_readings",
    "last_rejection",
    "limits_of",
    "loop_of",
    "loops_of",
    "move_cap",
    "named_scope",
    "project_status",
    "quota_report",
    "quota_shares",
    "raise_attention",
    "read_terms",
    "readings_of",
    "record_dispatch",
    "record_readings",
    "record_report",
    "record_review",
    "require_user",
    "resolve_attention",
    "resume_text",
    "stop_of",
    "undo_breach",
    "verdicts_since",
]
