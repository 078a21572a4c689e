"""Work that can wait, sent to a vendor's batch API at half price. SDKs load on first use."""

from opsx_host.batch._choice import choose, provider_name, providers
from opsx_host.batch._collect import close, collect, collect_each
from opsx_host.batch._history import Batch, batches, drop, find
from opsx_host.batch._output import check_output, write_output
from opsx_host.batch._plan import Plan, Planner
from opsx_host.batch._polling import BatchStatus, Poller
from opsx_host.batch._prices import Rates
from opsx_host.batch._submit import submit

__all__ = [
    "Batch",
    "BatchStatus",
    "Plan",
    "Planner",
    "Poller",
    "Rates",
    "batches",
    "check_output",
    "choose",
    "close",
    "collect",
    "collect_each",
    "drop",
    "find",
    "provider_name",
    "providers",
    "submit",
    "write_output",
]
