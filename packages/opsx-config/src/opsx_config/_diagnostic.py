"""Problems in a file, and where they are."""

from pathlib import Path
from typing import Literal

import attrs

Severity = Literal["error", "warning"]

_LONGEST_QUOTE = 60


@attrs.frozen
class Diagnostic:
    """One problem in one file.

    An error means that something was ignored; a warning, that it applied but should be
    rewritten. `line` is None where no line is at fault, and `key` is empty for a skipped file.
    """

    path: Path
    line: int | None
    key: str
    message: str
    fix: str
    severity: Severity = "error"

    def __str__(self) -> str:
        where = str(self.path) if self.line is None else f"{self.path}:{self.line}"
        parts = (where, self.key, f"{self.message} {self.fix}".rstrip())
        return printable(": ".join(part for part in parts if part))


class Rejected(Exception):
    """A value or a file cannot be used. Whoever catches this turns it into a diagnostic."""

    def __init__(self, message: str, fix: str, line: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.line = line


def printable(text: str) -> str:
    """Escape whatever a terminal would obey or hide."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def excerpt(text: str) -> str:
    """The user's text, short and safe enough to put in a message."""
    return printable(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def quoted(text: str) -> str:
    return f'"{excerpt(text)}"'
