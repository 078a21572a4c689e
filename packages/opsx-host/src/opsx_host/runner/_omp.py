"""The runner's one way to omp: dispatch an agent with a card, and hear how that went.

One omp in rpc mode serves a worktree. The plugin inside it picks the model, holds the caps and
books everything, as it does in a session.
"""

import base64
import json
import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any

import attrs

from opsx_host import omp
from opsx_host.checks import Stopped
from opsx_host.runner._types import RunContext
from opsx_host.runner._worktree import Worktree
from opsx_host.workflow import Trouble
from opsx_render.secrets import mask

_POLL_SECONDS = 0.1
_SECONDS_TO_BOOK = 1
_SECONDS_TO_CLEAN_UP = 2
# The bridge shows a sign of life every few seconds. A model may think for much longer.
_MOST_SILENCE = 60
_MOST_IDLENESS = 45 * 60

# The runner holds the other end of the pipe `$1`. When that closes, however the runner ended, a
# watcher in omp's process group removes the file without which the bridge sends no request,
# leaves a moment for an answer that has come to be booked, and ends the group.
_WATCHED = f"""
( trap '' TERM; exec >/dev/null 2>&1
  ( read -r _ <"$1"; rm -f "$OPSX_RUNNER"; sleep {_SECONDS_TO_BOOK}
    kill -s TERM 0; sleep {_SECONDS_TO_CLEAN_UP}; kill -s KILL 0 ) & )
shift; exec "$@"
"""


class Omp:
    """Starts omp when it is first needed, and again after a fault."""

    def __init__(self, run: RunContext, worktree: Worktree, lock: int) -> None:
        self._run, self._worktree, self._lock = run, worktree, lock
        self._name = worktree.name
        self._errors: IO[bytes] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._frames: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._lifeline = self._stdin = -1

    def dispatch(self, agent: str, card: str, *, unbilled: bool = False) -> Trouble | None:
        """Run an agent to its end. With `unbilled`, one that would be billed does not start."""
        if not self._process:
            self._start()
        order = {"agent": agent, "card": card, "pay": self._run.pay, "unbilled": unbilled}
        message = f"/opsx dispatch {base64.b64encode(json.dumps(order).encode()).decode()}"
        # If omp has died, the end of its output says so.
        with suppress(OSError), open(self._stdin, "wb", closefd=False) as stdin:
            stdin.write(json.dumps({"type": "prompt", "message": message}).encode() + b"\n")
        return self._result()

    def close(self) -> None:
        """End omp and all that it started."""
        process, self._process = self._process, None
        if not process:
            return
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_CLEAN_UP)
        os.close(self._lifeline)
        os.close(self._stdin)
        if self._errors:
            self._errors.close()

    def _start(self) -> None:
        command = [omp.require(), "--mode", "rpc"]
        (alive := self._worktree.note("runner")).touch()
        environment = {**os.environ, **self._worktree.env, "OPSX_RUNNER": str(alive)}
        if "PI_CODING_AGENT_DIR" in environment:
            # It may have been given relative to the user's folder.
            environment["PI_CODING_AGENT_DIR"] = str(self._run.paths.agent_dir)
        (watched, self._lifeline), (stdin, self._stdin) = os.pipe(), os.pipe()
        output, stdout = os.pipe()
        self._errors = TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "sh", f"/dev/fd/{watched}", *command],
            cwd=self._worktree.root,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=self._errors,
            # With our ends of its pipes open too, omp does not quit the moment that we do.
            pass_fds=(watched, self._lock, self._stdin, output),
            start_new_session=True,
        )
        for theirs in (watched, stdin, stdout):
            os.close(theirs)
        self._frames = queue.SimpleQueue()
        threading.Thread(target=_read, args=(output, self._frames.put), daemon=True).start()

    def _result(self) -> Trouble | None:
        run, watch = self._run, _Watch()
        while True:
            if run.stop.is_set():
                raise Stopped("git.checks_stopped")
            if watch.until and time.time() >= run.deadline:
                self.close()
                return Trouble("waiting", "", watch.until)
            if watch.is_silent:
                return self._fault("run.omp_silent")
            try:
                frame = self._frames.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if frame is None:
                return self._fault("run.omp_died")
            watch.heard = time.monotonic()
            match frame:
                case {"statusKey": "opsx-result", "statusText": str(text)}:
                    fields = json.loads(text)
                    return Trouble(**fields) if fields else None
                case {"statusKey": "opsx-alive", "statusText": str(text)}:
                    watch.note_progress(text)
                case {"statusKey": "opsx-until"}:
                    before, watch.until = watch.until, float(frame.get("statusText") or 0)
                    if watch.until and not before:
                        run.listener.waiting(self._name, watch.until)
                case {"method": "notify", "notifyType": "error", "message": str(text)}:
                    return Trouble("failed", text)
                case {"method": "notify", "notifyType": "warning", "message": str(text)}:
                    run.listener.warning(self._name, text)
                case {"type": "agent_start"}:
                    # Without the plugin, omp has taken the command for a prompt.
                    return self._fault("run.no_plugin")

    def _fault(self, key: str) -> Trouble:
        assert self._errors
        self._errors.seek(0)
        last = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        self.close()
        return Trouble("failed", self._run.voice.say(key, output=mask(last)[-300:]))


@attrs.define
class _Watch:
    """When omp last said anything, and when its agent last did anything."""

    heard: float = attrs.field(factory=time.monotonic)
    progressed: float = attrs.field(factory=time.monotonic)
    progress: str = ""
    #: While it waits for quota: when that is expected back.
    until: float = 0

    def note_progress(self, progress: str) -> None:
        if progress != self.progress or self.until:
            self.progress, self.progressed = progress, time.monotonic()

    @property
    def is_silent(self) -> bool:
        now = time.monotonic()
        return now - self.heard > _MOST_SILENCE or now - self.progressed > _MOST_IDLENESS


def _read(output: int, put: Callable[[dict[str, Any] | None], None]) -> None:
    with open(output, "rb") as lines:
        for line in lines:
            with suppress(ValueError):
                if isinstance(frame := json.loads(line), dict):
                    put(frame)
    put(None)
