"""Drives `omp --mode rpc`."""

import contextlib
import itertools
import json
import subprocess
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

Frame = dict[str, Any]
TIMEOUT = 90


class Rpc:
    """A running omp. `frames` holds all that it has written, in order."""

    def __init__(self, process: subprocess.Popen[bytes], stderr: Path, version: str) -> None:
        self.frames: list[Frame] = []
        self.pid = process.pid
        self._process = process
        self._stderr = stderr
        self._reports_every_prompt = not version.startswith("18.2.")
        self._ids = itertools.count(1)
        self._changed = threading.Condition()
        self._ended = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        self.wait_for(lambda frame: frame["type"] == "ready")
        # omp says `ready` first, and reads commands only once its extensions have started.
        self.state()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def prompt(self, text: str, *, timeout: float = TIMEOUT) -> list[Frame]:
        """Send a prompt or slash command. Returns its frames once all the work is over."""
        start = len(self.frames)
        id = self.send({"type": "prompt", "message": text})

        def ends_it(frame: Frame) -> bool:
            if frame["type"] == "agent_end":
                return not self._reports_every_prompt and frame.get("isTerminal", True)
            if frame.get("id") != id:
                return False
            local = frame.get("data", {}).get("agentInvoked") is False
            return frame["type"] == "prompt_result" or local or not frame["success"]

        end = self.wait_for(ends_it, start=start, timeout=timeout)
        _check(end)
        if end.get("agentInvoked") and end.get("sessionSettled") is False:
            after = self.frames.index(end, start)
            self.wait_for(lambda f: f["type"] == "session_settled", start=after, timeout=timeout)
        return self.frames[start:]

    def command(self, command: Mapping[str, Any]) -> Frame:
        """Send any rpc command and return omp's response. A refusal raises."""
        id = self.send(command)
        return _check(self.wait_for(lambda f: f["type"] == "response" and f.get("id") == id))

    def send(self, command: Mapping[str, Any]) -> str:
        """Send a command without waiting, and return its id."""
        frame = {"id": f"test-{next(self._ids)}", **command}
        assert self._process.stdin
        self._process.stdin.write(json.dumps(frame).encode() + b"\n")
        self._process.stdin.flush()
        return str(frame["id"])

    def new_session(self) -> Frame:
        """What `/new` does in the TUI."""
        return self.command({"type": "new_session"})

    def state(self) -> Frame:
        """The session's model, thinking level, name and so on."""
        return dict(self.command({"type": "get_state"})["data"])

    def wait_for(
        self, matches: Callable[[Frame], object], *, start: int = 0, timeout: float = TIMEOUT
    ) -> Frame:
        """The first frame from index `start` on that matches, once there is one."""

        def find() -> Frame | None:
            return next(filter(matches, self.frames[start:]), None)

        with self._changed:
            self._changed.wait_for(lambda: find() or self._ended, timeout)
            if found := find():
                return found
        cause = "omp exited" if self._ended else f"{timeout} s passed"
        recent = [frame["type"] for frame in self.frames[-15:]]
        raise TimeoutError(f"{cause} before the frame came; last: {recent}\n{self.stderr}")

    @property
    def notices(self) -> list[str]:
        """The text of every notification so far."""
        return [frame["message"] for frame in self._ui("notify")]

    @property
    def warnings(self) -> list[str]:
        """The notices sent as a warning or an error."""
        frames = self._ui("notify")
        return [f["message"] for f in frames if f.get("notifyType") in ("warning", "error")]

    @property
    def statuses(self) -> dict[str, str]:
        """The status line's entries as they stand now, by key."""
        latest = {frame["statusKey"]: frame.get("statusText") for frame in self._ui("setStatus")}
        return {key: text for key, text in latest.items() if text}

    @property
    def widgets(self) -> dict[str, list[str]]:
        """The widgets' lines as they stand now, by key."""
        latest = {frame["widgetKey"]: frame.get("widgetLines") for frame in self._ui("setWidget")}
        return {key: lines for key, lines in latest.items() if lines}

    @property
    def stderr(self) -> str:
        """All that omp has written to stderr."""
        return self._stderr.read_text(errors="replace")

    def close(self) -> int:
        """End omp as a client would, by closing its input. Returns the exit status."""
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()
        try:
            self._process.wait(15)
        except subprocess.TimeoutExpired:
            self._process.kill()
        self._reader.join(5)
        return self._process.wait()

    def _ui(self, method: str) -> list[Frame]:
        requests = (frame for frame in self.frames if frame["type"] == "extension_ui_request")
        return [frame for frame in requests if frame["method"] == method]

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                with self._changed:
                    self.frames.append(_decode(line))
                    self._changed.notify_all()
        with self._changed:
            self._ended = True
            self._changed.notify_all()


def _decode(line: bytes) -> Frame:
    with contextlib.suppress(ValueError):
        if isinstance(frame := json.loads(line), dict) and "type" in frame:
            return frame
    return {"type": "garbage", "text": line.decode(errors="replace")}


def _check(frame: Frame) -> Frame:
    if frame.get("success") is False:
        raise RuntimeError(f"omp refused {frame['command']}: {frame['error']}")
    return frame
