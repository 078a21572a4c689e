"""The sidecar: JSON lines on standard input and output."""

from opsx_host.wire._codec import PROTOCOL
from opsx_host.wire._loop import serve

__all__ = ["PROTOCOL", "serve"]
