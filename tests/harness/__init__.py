"""Real omp in a scratch home, offline, against a scripted model server. See docs/testing.md."""

from harness.catalogue import CATALOGUE, Model
from harness.quota import limit, report
from harness.requests import Message, Request, Usage
from harness.rpc import Rpc
from harness.sections import CacheMark, Sections
from harness.steps import Step, call, calls, fail, finish, say, task
from harness.toolchain import BASE_VERSION, OMP_VERSIONS, omp_catalogue
from harness.tui import Tui
from harness.world import Result, World

__all__ = [
    "BASE_VERSION",
    "CATALOGUE",
    "OMP_VERSIONS",
    "CacheMark",
    "Message",
    "Model",
    "Request",
    "Result",
    "Rpc",
    "Sections",
    "Step",
    "Tui",
    "Usage",
    "World",
    "call",
    "calls",
    "fail",
    "finish",
    "limit",
    "omp_catalogue",
    "report",
    "say",
    "task",
]
