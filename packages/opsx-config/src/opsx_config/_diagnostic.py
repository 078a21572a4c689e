"""Problems in a file, and where they are."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal, Self

import attrs

Severity = Literal["error", "warning"]

_LONGEST_QUOTE = 60


class Phrase:
    """An entry of `messages.toml` and what fills its gaps. `str()` words it in English."""

    def __init__(self, code: str, /, **fields: object) -> None:
        self.code = code
        self.fields = fields

    def __str__(self) -> str:
        return _english()[self.code].format_map(self.fields)


@attrs.frozen
class Diagnostic:
    """One problem in one file.

    An error means that something was ignored; a warning, that it applied but should be
    rewritten. `line` is None where no line is at fault, and `key` is empty for a skipped file.
    `message` and `fix` are English; `code` and `fields` let a caller word them in another language.
    """

    path: Path
    line: int | None
    key: str
    message: str
    fix: str
    severity: Severity = "error"
    code: str = ""
    fields: Mapping[str, object] = attrs.field(factory=dict, eq=False)

    def __str__(self) -> str:
        where = str(self.path) if self.line is None else f"{self.path}:{self.line}"
        parts = (where, self.key, f"{self.message} {self.fix}".rstrip())
        return printable(": ".join(part for part in parts if part))


class Rejected(Exception):
    """A value or a file cannot be used. Whoever catches this turns it into a diagnostic."""

    def __init__(self, code: str, /, line: int | None = None, **fields: object) -> None:
        super().__init__(code)
        self.message = Phrase(code, **fields)
        self.fix = Phrase(f"{code}_fix", **fields)
        self.line = line

    def at(self, line: int) -> Self:
        self.line = line
        return self

    def diagnostic(self, path: Path, key: str, severity: Severity = "error") -> Diagnostic:
        code, fields = self.message.code, self.message.fields
        message, fix = str(self.message), str(self.fix)
        return Diagnostic(path, self.line, key, message, fix, severity, code, fields)


def printable(text: str) -> str:
    """Escape whatever a terminal would obey or hide."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def excerpt(text: str) -> str:
    """The user's text, short and safe enough to put in a message."""
    return printable(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def quoted(text: str) -> str:
    return f'"{excerpt(text)}"'


@cache
def _english() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("messages.toml").read_text("utf-8"))
