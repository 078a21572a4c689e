"""`opsx run`: takes changes to verified branches, with no orchestrator and nobody watching."""

from opsx_host.runner._build import build, built
from opsx_host.runner._notify import Notifier, ending_json
from opsx_host.runner._queue import Results, run_queue
from opsx_host.runner._refusals import require_plugin, require_project
from opsx_host.runner._selection import named, queue_of, requested
from opsx_host.runner._types import Ending, Listener, Outcome, RunContext
from opsx_host.runner._validation import validate

__all__ = [
    "Ending",
    "Listener",
    "Notifier",
    "Outcome",
    "Results",
    "RunContext",
    "build",
    "built",
    "ending_json",
    "named",
    "queue_of",
    "requested",
    "require_plugin",
    "require_project",
    "run_queue",
    "validate",
]
