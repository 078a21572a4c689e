"""The record of what was spent and decided: append-only events behind one narrow port."""

from opsx_host.ledger._check import check_ledger
from opsx_host.ledger._opening import deliver_others, open_ledger
from opsx_host.ledger._project import project_id
from opsx_host.ledger._sqlite import has_long_log
from opsx_host.ledger._steady import open_steady
from opsx_host.ledger._transfer import export_events, import_events
from opsx_host.ledger.port import Balance, Dimension, LedgerError, Scope, Store, Totals, add
from opsx_host.ledger.records import (
    AttentionKind,
    BalanceReading,
    Cap,
    Collected,
    Cost,
    Dispatch,
    Drafted,
    Event,
    Finding,
    Moved,
    Opened,
    Owner,
    Reading,
    Report,
    Resolved,
    Routed,
    Submitted,
    Unreported,
    Verdict,
    WindowReading,
    WorkItem,
)

__all__ = [
    "AttentionKind",
    "Balance",
    "BalanceReading",
    "Cap",
    "Collected",
    "Cost",
    "Dimension",
    "Dispatch",
    "Drafted",
    "Event",
    "Finding",
    "LedgerError",
    "Moved",
    "Opened",
    "Owner",
    "Reading",
    "Report",
    "Resolved",
    "Routed",
    "Scope",
    "Store",
    "Submitted",
    "Totals",
    "Unreported",
    "Verdict",
    "WindowReading",
    "WorkItem",
    "add",
    "check_ledger",
    "deliver_others",
    "export_events",
    "has_long_log",
    "import_events",
    "open_ledger",
    "open_steady",
    "project_id",
]
