"""The record of what was spent and decided: append-only events behind one narrow port."""

from opsx_host.ledger._opening import open_ledger
from opsx_host.ledger._project import project_id
from opsx_host.ledger.port import Dimension, LedgerError, Scope, Standing, Store, Totals
from opsx_host.ledger.records import (
    AttentionKind,
    Cap,
    Collected,
    Cost,
    Dispatch,
    Event,
    Finding,
    Opened,
    Report,
    Resolved,
    Routed,
    Submitted,
    Verdict,
    WorkItem,
)

__all__ = [
    "AttentionKind",
    "Cap",
    "Collected",
    "Cost",
    "Dimension",
    "Dispatch",
    "Event",
    "Finding",
    "LedgerError",
    "Opened",
    "Report",
    "Resolved",
    "Routed",
    "Scope",
    "Standing",
    "Store",
    "Submitted",
    "Totals",
    "Verdict",
    "WorkItem",
    "open_ledger",
    "project_id",
]
