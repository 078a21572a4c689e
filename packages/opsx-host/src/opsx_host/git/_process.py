"""Runs the git program."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from opsx_host.errors import UserError

# A git hook inherits some of these. Each would redirect git, or change what it prints.
_NOT_INHERITED = frozenset(
    (
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIFF_OPTS",
        "GIT_DIR",
        "GIT_GLOB_PATHSPECS",
        "GIT_ICASE_PATHSPECS",
        "GIT_INDEX_FILE",
        "GIT_LITERAL_PATHSPECS",
        "GIT_NOGLOB_PATHSPECS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_WORK_TREE",
    )
)


class GitError(UserError):
    """git could not be run, or it failed."""


def run(
    cwd: Path, *args: str, input: bytes | None = None, env: Mapping[str, str] | None = None
) -> str:
    """Run git and return what it printed, without the last newline. `env` adds variables."""
    with start(cwd, *args, env=env) as process:
        output, complaint = process.communicate(input)
    if process.returncode:
        reason = complaint.decode(errors="replace").strip() or process.returncode
        raise GitError("git.failed", folder=cwd, reason=reason)
    return os.fsdecode(output).removesuffix("\n")


def start(
    cwd: Path, *args: str, env: Mapping[str, str] | None = None, stderr: int = subprocess.PIPE
) -> subprocess.Popen[bytes]:
    """Start git on pipes, with no terminal to prompt on."""
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    try:
        return subprocess.Popen(
            ["git", *args],
            cwd=cwd,
            env={**inherited, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
    except OSError as error:
        raise GitError("git.failed", folder=cwd, reason=error) from error


def records(output: str) -> list[str]:
    """Split what git prints under `-z`."""
    return output.split("\0")[:-1]


def joined(lines: Iterable[str]) -> bytes:
    """Make the input that git reads under `-z`."""
    return os.fsencode("".join(f"{line}\0" for line in lines))
