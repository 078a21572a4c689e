"""The groups of changes that this run holds in the ledger, so that no other run builds them."""

import time
from contextlib import suppress

from opsx_host.ledger import Ledger, LedgerError, WorkItem
from opsx_host.runner._types import RunContext
from opsx_host.workflow import Workspace

Group = tuple[str, ...]

_SECONDS_BETWEEN_RENEWALS = 2


class Claims:
    """Use it from one thread, since it shares the workspace's connection."""

    def __init__(self, run: RunContext, workspace: Workspace) -> None:
        assert isinstance(workspace.store, Ledger)
        self._run, self._workspace, self._ledger = run, workspace, workspace.store
        self._held: dict[Group, list[WorkItem]] = {}
        self._lost: set[Group] = set()
        self._renewed = time.monotonic()

    def take(self, group: Group) -> bool:
        """Claim a group, or confirm that it is still this run's."""
        items = self._held.get(group) or [self._workspace.claim(name) for name in group]
        if not self._ledger.claim(items):
            return False
        self._held[group] = items
        return True

    def release(self, group: Group) -> None:
        """Give a group up. If the ledger is out of reach, the claim ends with this process."""
        if items := self._held.pop(group, None):
            with suppress(LedgerError):
                self._ledger.release_claim(items)

    def renew(self) -> None:
        """Claim again every few seconds, because a claim is lost with its connection."""
        if time.monotonic() - self._renewed < _SECONDS_BETWEEN_RENEWALS:
            return
        with suppress(LedgerError):
            for group, items in self._held.items():
                if not self._ledger.claim(items) and group not in self._lost:
                    self._lost.add(group)
                    self._run.listener.warning(group[0], self._run.voice.say("queue.claim_lost"))
        self._renewed = time.monotonic()
