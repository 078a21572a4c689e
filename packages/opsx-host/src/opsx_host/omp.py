"""Runs the `omp` on PATH."""

import json
import shutil
import subprocess

from opsx_host.errors import UserError
from opsx_host.programs import capture
from opsx_render import Notice


class OmpError(UserError):
    """omp is missing, or one of its commands failed."""

    def __init__(self, problem: Notice, fix: Notice) -> None:
        super().__init__("doctor.failure", problem=problem, fix=fix)
        self.problem = problem
        self.fix = fix


def installed() -> bool:
    """Say whether there is an omp to run."""
    return shutil.which("omp") is not None


def require() -> str:
    """Return omp's path."""
    program = shutil.which("omp")
    if program is None:
        raise OmpError(Notice("doctor.omp_missing"), Notice("doctor.omp_install"))
    return program


def run(*args: str) -> str:
    """Return what a command prints."""
    program = require()
    try:
        done = capture([program, *args])
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _failed(args, error) from error
    if done.returncode:
        raise _failed(args, (done.stderr or done.stdout).strip()[-300:])
    return done.stdout


def ask(*args: str) -> object:
    """Return a command's `--json` output, parsed."""
    try:
        return json.loads(run(*args, "--json"))
    except ValueError as error:
        raise _failed(args, error) from error


def _failed(args: tuple[str, ...], error: object) -> OmpError:
    problem = Notice("doctor.omp_failed", command=" ".join(args), error=error)
    return OmpError(problem, Notice("doctor.omp_retry"))
