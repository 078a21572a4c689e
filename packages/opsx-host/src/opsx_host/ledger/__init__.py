"""The record of what was spent and decided: append-only events, and the sums of their costs."""

from opsx_host.ledger._buffered import BufferedStore
from opsx_host.ledger._opening import Ledger, open_ledger
from opsx_host.ledger._project import project_id
from opsx_host.ledger._sqlite import has_long_log
from opsx_host.ledger._store import without_collection
from opsx_host.ledger._values import Balance, Dimension, LedgerError, Scope, Totals, add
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

#: Either store. They answer the same queries.
Store = Ledger | BufferedStore

__all__ = [
    "AttentionKind",
    "Balance",
    "BalanceReading",
    "BufferedStore",
    "Cap",
    "Collected",
    "Cost",
    "Dimension",
    "Dispatch",
    "Drafted",
    "Event",
    "Finding",
    "Ledger",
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
    "has_long_log",
    "open_ledger",
    "project_id",
    "without_collection",
]
