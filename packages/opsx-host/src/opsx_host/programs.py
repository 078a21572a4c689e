"""Runs another program for what it prints."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

__all__ = ["capture"]

_PATIENCE_SECONDS = 120


def capture(command: Sequence[str], cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Run a command with no input. Raises `OSError` or `subprocess.TimeoutExpired`."""
    return subprocess.run(
        command,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=_PATIENCE_SECONDS,
    )
