"""What every step of the workflow needs at hand."""

from collections.abc import Callable
from pathlib import Path

import attrs

from opsx_config import Config
from opsx_host.errors import Refusal
from opsx_host.ledger import Scope, Store, WorkItem
from opsx_host.openspec import Change, Project, find_project, pack_of, steady_documents
from opsx_render import Voice


@attrs.frozen
class Bench:
    """One project's ledger, files and settings. `project_id` is its name in the ledger."""

    store: Store
    project_id: str
    cwd: Path
    config: Config
    voice: Voice
    clock: Callable[[], float]

    @property
    def project(self) -> Project | None:
        """The OpenSpec project, which may appear at any time."""
        return find_project(self.cwd)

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
            raise Refusal("workflow.no_project")
        if name in self.names() and (change := self.change(name)):
            return change
        raise Refusal("workflow.no_change", name=name, known=self.names() or "-")

    def pack(self, change: Change) -> str:
        """Return a change's context pack."""
        project = self.project
        return pack_of(project, change) if project else ""

    def documents(self, change: Change) -> dict[str, str]:
        """Return the texts that go into that pack, by path."""
        project = self.project
        return {d.path: d.text or "" for d in steady_documents(project, change)} if project else {}

    def item(self, name: str) -> WorkItem:
        """Name one of this project's work items."""
        return WorkItem(self.project_id, name)

    def scope(self, item: WorkItem | None = None) -> Scope:
        """Cover one work item, or the whole project."""
        return Scope(project=self.project_id, item=item.name if item else None)
