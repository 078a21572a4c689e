"""The record of what was spent and decided: append-only events behind one narrow port."""

from opsx_host.ledger._check import check_ledger
from opsx_host.ledger._opening import deliver_others, open_ledger
from opsx_host.ledger._project import project_id
from opsx_host.ledger._report import cost_report, parse_period, parse_since
from opsx_host.ledger._sqlite import has_long_log
from opsx_host.ledger._steady import open_steady
from opsx_host.ledger._transfer import export_events, import_events
from opsx_host.ledger.port import Dimension, LedgerError, Scope, Standing, Store, Totals, add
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
    "Standing",
    "Store",
    "Submitted",
    "Totals",
    "Unreported",
    "Verdict",
    "WindowReading",
    "WorkItem",
    "add",
    "check_ledger",
    "cost_report",
    "deliver_others",
    "export_events",
    "has_long_log",
    "import_events",
    "open_ledger",
    "open_steady",
    "parse_period",
    "parse_since",
    "project_id",
]
