"""The `opsx` command."""

from opsx_host.cli._main import main

__all__ = ["main"]
