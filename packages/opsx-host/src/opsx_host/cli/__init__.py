"""The `opsx` command. `/opsx` runs some of its subcommands on a `Console` of its own."""

from opsx_host.cli._console import Console
from opsx_host.cli._main import main

__all__ = ["Console", "main"]
