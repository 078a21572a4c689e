"""A project's work as the ledger and OpenSpec's files have it: loops, budgets and attention.

Both the sidecar and the `opsx` command work through this room.
"""

from opsx_host.workflow._attention import attention_items, raise_attention, resolve_attention
from opsx_host.workflow._bench import Bench
from opsx_host.workflow._budgets import budget_row, budget_rows, known_item, limits_of, move_cap
from opsx_host.workflow._gate import Gate
from opsx_host.workflow._guards import Snapshot, check_command, check_write, undo_breach
from opsx_host.workflow._reports import record_dispatch, record_report, record_review
from opsx_host.workflow._resume import handover_text, resume_text
from opsx_host.workflow._rounds import last_rejection, loop_of, loops_of, stop_of, verdicts_since
from opsx_host.workflow._status import change_status, project_status

__all__ = [
    "Bench",
    "Gate",
    "Snapshot",
    "attention_items",
    "budget_row",
    "budget_rows",
    "change_status",
    "check_command",
    "check_write",
    "handover_text",
    "known_item",
    "last_rejection",
    "limits_of",
    "loop_of",
    "loops_of",
    "move_cap",
    "project_status",
    "raise_attention",
    "record_dispatch",
    "record_report",
    "record_review",
    "resolve_attention",
    "resume_text",
    "stop_of",
    "undo_breach",
    "verdicts_since",
]
