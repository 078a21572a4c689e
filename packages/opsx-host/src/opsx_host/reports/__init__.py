"""Reports on the ledger. Those that are slower to import are modules of their own."""

from opsx_host.reports._costs import cost_report, parse_period, parse_since

__all__ = ["cost_report", "parse_period", "parse_since"]
