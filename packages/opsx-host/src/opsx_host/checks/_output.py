"""Keeps a bounded part of a command's output, and makes it fit to store and show."""

import os

from opsx_render.secrets import credentials_in, mask
from opsx_render.trim import failure_excerpt, without_escapes

_BYTES_AT_EACH_END = 256 * 1024
_LONGEST_EXCERPT = 4_000


class Output:
    """The beginning and the end of what a command printed."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._cut = False

    def add(self, chunk: bytes) -> None:
        """Take more output, dropping the middle once there is too much."""
        self._kept += chunk
        if len(self._kept) > 2 * _BYTES_AT_EACH_END:
            del self._kept[_BYTES_AT_EACH_END:-_BYTES_AT_EACH_END]
            self._cut = True

    def excerpt(self) -> str:
        """Return the part that explains a failure, without escapes or secrets."""
        content = self._kept
        if self._cut:
            # The lines at the cut go too: half of a secret would not be recognised.
            head = content[:_BYTES_AT_EACH_END].rpartition(b"\n")[0]
            tail = content[_BYTES_AT_EACH_END:].rstrip().split(b"\n", 1)[-1]
            content = head + b"\n[...]\n" + tail
        text = without_escapes(content.decode(errors="replace"))
        return failure_excerpt(mask(text, credentials_in(os.environ)), _LONGEST_EXCERPT)
