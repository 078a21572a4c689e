"""Output speed, as omp has measured it on this machine."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ._loose_json import as_number

_CACHE_SECONDS = 300
_LOCK_WAIT_SECONDS = 0.1
_QUERY = "SELECT model_key, samples, output_tokens * 1000.0 / gen_ms FROM model_perf"


class SpeedReader:
    """A read-only view of `model_perf` in omp's `agent.db`. It does no I/O until it is asked."""

    def __init__(self, path: Path, clock: Callable[[], float] = time.monotonic) -> None:
        self._path = path
        self._clock = clock
        self._read_at: float | None = None
        self._rows: list[tuple[object, object, object]] = []
        #: Whether the last read found the file corrupt, rather than missing, old or busy.
        self.damaged = False

    def read(self, min_samples: float = 20) -> dict[str, float]:
        """Map `provider/id` to tokens per second, for the models with enough samples.

        A database that cannot be read holds no speeds. Either outcome stands for five minutes.
        """
        now = self._clock()
        if self._read_at is None or not 0 <= now - self._read_at < _CACHE_SECONDS:
            try:
                self._rows, self.damaged = _query(self._path), False
            except sqlite3.Error as error:
                self._rows = []
                self.damaged = not isinstance(error, sqlite3.OperationalError)
            self._read_at = now
        return {
            model: speed
            for model, samples, measured in self._rows
            if isinstance(model, str)
            and (speed := as_number(measured) or 0.0) > 0
            and (as_number(samples) or 0.0) >= min_samples
        }


def _query(path: Path) -> list[tuple[object, object, object]]:
    # Not `immutable=1`, which would miss what omp has only written to the write-ahead log.
    uri = f"{path.absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(uri, uri=True, timeout=_LOCK_WAIT_SECONDS)) as connection:
        return connection.execute(_QUERY).fetchall()
