"""Keeps a bounded part of a command's output, and makes it fit to store and show."""

import os

from opsx_render.secrets import credentials_in, mask
from opsx_render.trim import failure_excerpt, without_escapes

_BYTES_AT_EACH_END = 256 * 1024
_LONGEST_EXCERPT = 4_000
_LONGEST_SECRET = 4_000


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
        if not self._cut:
            return failure_excerpt(_clean(self._kept), _LONGEST_EXCERPT)
        # The text beside the cut goes too, since half of a secret is not recognised.
        head = _clean(self._kept[:_BYTES_AT_EACH_END])[:-_LONGEST_SECRET]
        tail = _clean(self._kept[_BYTES_AT_EACH_END:])[_LONGEST_SECRET:]
        return failure_excerpt(f"{head}\n[...]\n{tail}", _LONGEST_EXCERPT)


def _clean(content: bytearray) -> str:
    return mask(without_escapes(content.decode(errors="replace")), credentials_in(os.environ))
