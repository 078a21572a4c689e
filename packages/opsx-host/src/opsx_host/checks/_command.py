"""Runs one shell command in a process group that does not outlive it, or this process."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import attrs

from opsx_host.checks._output import Output
from opsx_host.errors import UserError

_POLL_SECONDS = 0.05
_SECONDS_TO_CLEAN_UP = 1
_CHUNK_BYTES = 1024 * 1024

# Standard input is a pipe that closes when this process ends, however it ends. A watcher in the
# command's group waits for that and ends the group. The command itself gets no input.
_WATCHED = f"""
exec 3<&0 </dev/null
( trap '' TERM
  (read -r _ <&3; kill -s TERM 0; sleep {_SECONDS_TO_CLEAN_UP}; kill -s KILL 0) >/dev/null 2>&1 & )
exec /bin/sh -c "$1" 3<&-
"""

_stop_signals: set[threading.Event] = set()


class Stopped(UserError):
    """`stop_all` ended a command, so there is no result: it neither passed nor failed."""


@attrs.frozen
class Command:
    """A shell command, and the seconds that it may take."""

    run: str
    timeout: float


@attrs.frozen
class Result:
    """How a command ended. `output` is empty for a pass, and otherwise masked and trimmed."""

    run: str
    status: Literal["passed", "failed", "timed_out"]
    seconds: float
    output: str


def run_command(command: Command, cwd: Path, env: Mapping[str, str] | None = None) -> Result:
    """Run a command to its end or its timeout. `env` adds variables.

    Raises `Stopped` if `stop_all` ends it.
    """
    with stop_signal() as stop:
        return run_until(stop, command, cwd, env)


def stop_all() -> None:
    """Make every running command and job, in any thread, end its processes and raise `Stopped`."""
    for stop in _stop_signals.copy():
        stop.set()


@contextmanager
def stop_signal() -> Iterator[threading.Event]:
    """Give an event that `stop_all` sets."""
    stop = threading.Event()
    _stop_signals.add(stop)
    try:
        yield stop
    finally:
        _stop_signals.discard(stop)


def run_until(
    stop: threading.Event, command: Command, cwd: Path, env: Mapping[str, str] | None
) -> Result:
    """Run a command, unless or until `stop` is set."""
    if stop.is_set():
        raise Stopped("git.checks_stopped")
    began = time.monotonic()
    output = Output()
    with _start(command, cwd, env or {}) as process:
        try:
            _collect(process, output, began + command.timeout, stop)
            code = process.poll()
            seconds = time.monotonic() - began
        finally:
            _end_group(process, output)
    if stop.is_set():
        raise Stopped("git.checks_stopped")
    if code == 0:
        return Result(command.run, "passed", seconds, "")
    return Result(command.run, "timed_out" if code is None else "failed", seconds, output.excerpt())


def _start(command: Command, cwd: Path, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    # Of several lines, each must succeed, and not only the last.
    script = f"set -e\n{command.run}" if "\n" in command.run.strip() else command.run
    try:
        return subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "sh", script],
            cwd=cwd,
            env={**_environment(cwd), **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise UserError("git.check_not_started", command=command.run, reason=error) from error


def _environment(cwd: Path) -> dict[str, str]:
    # A check runs code that a model wrote, so commands meant only for the user must refuse it.
    environment = {**os.environ, "OMPCODE": "1"}
    own = Path(sys.prefix).resolve()
    active = environment.get("VIRTUAL_ENV")
    belongs_to_project = cwd.resolve().is_relative_to(own.parent)
    if active and Path(active).resolve() == own and not belongs_to_project:
        del environment["VIRTUAL_ENV"]
    return environment


def _collect(
    process: subprocess.Popen[bytes], output: Output, deadline: float, stop: threading.Event
) -> None:
    """Read until the command exits. A child that it left behind may keep the pipe open longer."""
    while process.poll() is None and time.monotonic() < deadline and not stop.is_set():
        if not _read(process, output, _POLL_SECONDS):
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)


def _read(process: subprocess.Popen[bytes], output: Output, seconds: float) -> bool:
    assert process.stdout
    pipe = select.poll()
    pipe.register(process.stdout, select.POLLIN)
    if not pipe.poll(seconds * 1000):
        return False
    chunk = os.read(process.stdout.fileno(), _CHUNK_BYTES)
    output.add(chunk)
    return bool(chunk)


def _end_group(process: subprocess.Popen[bytes], output: Output) -> None:
    """Ask the group to end, read its last words for a moment, and kill what is left."""
    try:
        _signal_group(process, signal.SIGTERM)
        deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
        while (left := deadline - time.monotonic()) > 0 and _read(process, output, left):
            pass
    finally:
        _signal_group(process, signal.SIGKILL)


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
