"""The best spool that can be written: beside the ledger, in a temporary folder, or in memory."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from typing import TypeVar

from opsx_host.ledger._spool import Spool
from opsx_host.ledger._spool_files import spool_files, spool_folders
from opsx_host.ledger.port import LedgerError
from opsx_host.ledger.records import WorkItem
from opsx_host.paths import Paths

Result = TypeVar("Result")


class Nearby:
    """Runs work on a spool, and moves to the next one for good when that fails."""

    def __init__(self, paths: Paths, env: Mapping[str, str]) -> None:
        self._places, self._env = paths, env
        self._choices = self._spools()
        self._used: list[Spool] = []
        self._inherited: set[tuple[WorkItem, str]] = set()
        self._turn = threading.RLock()
        self.in_memory = False

    def use(self, work: Callable[[Spool], Result], *accounts: tuple[WorkItem, str]) -> Result:
        """Run work that may read these accounts."""
        with self._turn:
            while True:
                if not self._used:
                    self._used.append(next(self._choices))
                *earlier, spool = self._used
                try:
                    for account in set(accounts) - self._inherited if earlier else ():
                        for other in earlier:
                            with suppress(LedgerError):
                                spool.inherit(other, *account)
                        self._inherited.add(account)
                    return work(spool)
                except LedgerError:
                    if self.in_memory:
                        raise
                    self._used.append(next(self._choices))
                    self._inherited.clear()

    def each(self) -> list[Spool]:
        """List the spools in use, the current one last."""
        with self._turn:
            return list(self._used) or [self.use(lambda spool: spool)]

    def close(self) -> None:
        """Close every spool."""
        for spool in self._used:
            spool.close()

    def _spools(self) -> Iterator[Spool]:
        first, *spare = spool_files(self._places, self._env)
        best = Spool(first)
        # An earlier process may have had to fall back. If that is still so, this one does too.
        try:
            for file in filter(os.path.exists, spare):
                best.probe()
                with suppress(LedgerError), closing(Spool(file)) as left:
                    left.hand_over(best)
        except LedgerError:
            self._used.append(best)
        else:
            yield best
        for folder in spool_folders(self._places, make=True)[1:]:
            # Only opsx uses this one, and the next is not durable, so it is worth a longer wait.
            yield Spool(folder / first.name, wait=2)
        self.in_memory = True
        yield Spool(None)
