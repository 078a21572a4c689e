"""One project: its changes, their names in the ledger, and its settings."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import attrs

from opsx_config import Config
from opsx_host.errors import UserError
from opsx_host.ledger import Drafted, Owner, Scope, Store, Totals, WorkItem, add
from opsx_host.openspec import Change, Project, find_project, pack_of, steady_documents
from opsx_host.workflow._identity import identity, item_of, owner_of
from opsx_render import Voice


@attrs.frozen
class Workspace:
    """One project's ledger, files and settings. `project_id` is its name in the ledger."""

    store: Store
    project_id: str
    cwd: Path
    config: Config
    voice: Voice
    clock: Callable[[], float]
    #: Whether `opsx.yml` may hold checks that could not be read.
    checks_unreadable: bool = False
    #: For lists of files: their sizes and times, and their content then.
    last_blobs: dict[tuple[str, ...], tuple[object, dict[str, str | None]]] = attrs.field(
        factory=dict, init=False
    )
    #: The work items of identities whose owner is on record, which never change.
    _owned: dict[str, WorkItem] = attrs.field(factory=dict, init=False)
    #: For each session, the changes that it has worked on and that did not exist when last seen.
    _drafts: dict[WorkItem, set[WorkItem]] = attrs.field(factory=dict, init=False)

    @property
    def project(self) -> Project | None:
        """The OpenSpec project, which may appear at any time."""
        return find_project(self.cwd)

    @cached_property
    def machine(self) -> str:
        """This machine's name in the ledger."""
        return self.store.quota.machine

    def names(self) -> list[str]:
        """List the changes that are not archived."""
        project = self.project
        return project.names() if project else []

    def change(self, name: str | None) -> Change | None:
        """Return a change, if it exists."""
        project = self.project if name else None
        change = project.change(name) if project and name else None
        return change if change and change.exists else None

    def require_change(self, name: str) -> Change:
        """Return a change that the user named."""
        if not self.project:
            raise UserError("workflow.no_project")
        if name in self.names() and (change := self.change(name)):
            return change
        raise UserError("workflow.no_change", name=name, known=self.names() or "-")

    def pack(self, change: Change) -> str:
        """Return a change's context pack."""
        project = self.project
        return pack_of(project, change) if project else ""

    def documents(self, change: Change) -> dict[str, str]:
        """Return the texts that go into that pack, by path."""
        project = self.project
        return {d.path: d.text or "" for d in steady_documents(project, change)} if project else {}

    def item(self, name: str, use: int | None = None) -> WorkItem:
        """Return the work item of the change that has, or would have, this name here.

        With `use`, it is that of the first, second or later change that had the name.
        """
        return self._resolve(name, use)[0]

    def item_named(self, name: str) -> WorkItem:
        """Return the work item that has this name in the ledger."""
        return WorkItem(self.project_id, name)

    def latest_item(self, name: str) -> WorkItem:
        """Return the work item of the open change of this name, or else of the last archived."""
        project = self.project
        archived = project.archived(name) if project and not self.change(name) else []
        return self.item(name, len(archived) or None)

    def claim(self, name: str) -> WorkItem:
        """Return a change's work item, and put on record whose it is. Call this before writing."""
        item, spelt = self._resolve(name)
        if spelt not in self._owned:
            id = f"owner:{item.project}:{item.name}"
            self.store.append([Owner(id=id, at=self.clock(), item=item, identity=spelt)])
            # Another change may have been quicker.
            item, _ = self._resolve(name)
        return item

    def change_of(self, item: WorkItem) -> Change | None:
        """Return a work item's change, if that very one is open here."""
        change = self.change(item.change)
        return change if change and self.item(change.name) == item else None

    def is_here(self, item: WorkItem) -> bool:
        """Say whether a work item is a session, or a change of this `openspec/` folder."""
        project = self.project
        if not (item.change and project):
            return True
        spelt = owner_of(self.store, item)
        return spelt is None or spelt.rpartition("/")[0] == project.place

    def note_draft(self, session: WorkItem, item: WorkItem) -> None:
        """Count a change that does not exist yet against a session's cap, until it does."""
        drafts = self._drafts_of(session)
        if item not in drafts:
            drafts.add(item)
            id = f"drafted:{session.name}:{item.name}"
            self.store.append([Drafted(id=id, at=self.clock(), item=session, name=item.name)])

    def draft_spend(self, session: WorkItem) -> Totals:
        """Sum the spend on those of a session's changes that have never existed."""
        drafts = self._drafts_of(session)
        for item in list(drafts):
            if self.change_of(item) or self.item(item.change or "") != item:
                drafts.remove(item)
        return add(self.store.balance(item).spent for item in drafts)

    def scope(self, item: WorkItem | None = None) -> Scope:
        """Cover one work item, or the whole project."""
        return Scope(project=self.project_id, item=item.name if item else None)

    def _drafts_of(self, session: WorkItem) -> set[WorkItem]:
        if session not in self._drafts:
            events = self.store.history(self.scope(session), Drafted)
            self._drafts[session] = {WorkItem(self.project_id, event.name) for event in events}
        return self._drafts[session]

    def _resolve(self, name: str, use: int | None = None) -> tuple[WorkItem, str]:
        project = self.project
        earlier = project.archived(name) if project else []
        if use:
            earlier = earlier[: use - 1]
        spelt = identity(project.place if project else "", name, use or len(earlier) + 1)
        if spelt in self._owned:
            return self._owned[spelt], spelt
        plain = WorkItem(self.project_id, name)
        since = max(earlier, default=0) if use or self.change(name) else None
        item, owned = item_of(self.store, plain, spelt, since)
        if owned:
            self._owned[spelt] = item
        return item, spelt
