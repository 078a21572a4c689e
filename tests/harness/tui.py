"""Drives omp's terminal interface through a private tmux server."""

import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

_PROBE = "/zz-ready"
PROBE_EXTENSION = f"""
export default (pi) => pi.registerCommand("{_PROBE[1:]}", {{
  handler: async () => void (await Bun.write(process.env.TUI_READY, "")),
}});
"""


class Tui:
    """omp in a terminal of a fixed size."""

    def __init__(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], columns: int, rows: int
    ) -> None:
        tmux = shutil.which("tmux")
        if tmux is None:
            raise FileNotFoundError("the terminal tests need tmux on PATH")
        # A socket's path is limited to about a hundred bytes, which pytest's folders can pass.
        self._folder = tempfile.TemporaryDirectory(prefix="opsx-tmux-")
        self._client = [tmux, "-u", "-f", "/dev/null", "-S", f"{self._folder.name}/socket"]
        self._env = {**env, "TUI_READY": f"{self._folder.name}/ready"}
        size = ("-x", str(columns), "-y", str(rows))
        self._tmux(
            *("set-option", "-g", "remain-on-exit", "on", ";"),
            *("new-session", "-d", *size, "-c", str(cwd), "env", *command),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tmux("kill-server")
        self._folder.cleanup()

    def wait_until_ready(self, timeout: float = 60) -> None:
        """Submit the probe's idle command until omp takes it.

        omp draws its editor early, ignores Enter until start-up is over, and shows no sign of that.
        """
        self.wait_for(re.compile(r"\S"))
        self.type(_PROBE, enter=False)
        self.wait_for(_PROBE)
        deadline = time.monotonic() + timeout
        while not Path(self._env["TUI_READY"]).exists():
            if time.monotonic() > deadline:
                raise TimeoutError(f"omp never took input:\n{self.screen()}")
            self.press("Enter")
            time.sleep(0.1)

    def type(self, text: str, *, enter: bool = True) -> None:
        """Type into the editor, and submit unless `enter` is false."""
        self._tmux("send-keys", "-l", "--", text)
        if enter:
            self.press("Enter")

    def press(self, *keys: str) -> None:
        """Press keys by their tmux names, such as `Tab`, `Escape` or `C-c`."""
        self._tmux("send-keys", *keys)

    def screen(self, *, history: bool = False, colour: bool = False) -> str:
        """What is on screen; with `history`, what has scrolled off too."""
        flags = [*(("-S", "-") if history else ()), *(("-e",) if colour else ())]
        return self._tmux("capture-pane", "-p", *flags)

    @property
    def title(self) -> str:
        """The terminal's title."""
        return self._tmux("display-message", "-p", "#{pane_title}").strip()

    def wait_for(self, wanted: str | re.Pattern[str], *, timeout: float = 60) -> str:
        """The screen, once it shows this text or pattern."""
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted
        deadline = time.monotonic() + timeout
        while not pattern.search(screen := self.screen()):
            if time.monotonic() > deadline or "Pane is dead" in screen:
                raise TimeoutError(f"{wanted!r} never showed:\n{screen}")
            time.sleep(0.05)
        return screen

    def _tmux(self, *args: str) -> str:
        command = [*self._client, *args]
        return subprocess.check_output(command, env=self._env, encoding="utf-8", timeout=30)
