"""What the sidecar remembers between events: of omp, of a main session, and of a thread."""

from opsx_host.session.state._host import HostState, OpenStore
from opsx_host.session.state._main_session import MainSession
from opsx_host.session.state._thread import AgentThread, Documents, PendingTask

__all__ = [
    "AgentThread",
    "Documents",
    "HostState",
    "MainSession",
    "OpenStore",
    "PendingTask",
]
