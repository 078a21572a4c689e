"""An OpenSpec project: where it is, and which changes it has."""

import os
import re
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache
from pathlib import Path

import attrs

from opsx_host.errors import UserError
from opsx_host.files import real
from opsx_host.openspec._change import Change
from opsx_host.openspec._files import text_inside
from opsx_host.openspec._schema import config_list, config_path, schema_of, setting
from opsx_host.openspec._stores import global_settings, store_root
from opsx_host.openspec._tasks import without_ticks
from opsx_host.paths import holds_plans, openspec_root
from opsx_render.pack import Conventions, Document, clean, pack_text

_KEBAB = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_MAX_NAME = 200
_ARCHIVE = "archive"
_SECONDS_TO_SETTLE = 2
_DATED = re.compile(r"(\d{4}-\d\d-\d\d)-(.+)")


@attrs.frozen
class Project:
    """A folder that holds `openspec/`."""

    root: Path = attrs.field(converter=real)
    #: The folder whose code the changes are about. It differs from `root` if that is a store.
    code_root: Path = attrs.field(default=attrs.Factory(lambda self: self.root, takes_self=True))

    @property
    def changes_dir(self) -> Path:
        """The folder of the changes."""
        return self.root / "openspec" / "changes"

    @property
    def place(self) -> str:
        """The path from the top of its repository, which is empty at the top or outside any."""
        for top in (self.root, *self.root.parents):
            if os.path.lexists(top / ".git"):
                return "/".join(self.root.relative_to(top).parts)
        return ""

    def archived(self, name: str) -> list[float]:
        """List when each earlier change of this name was archived, oldest first."""
        return [at for at, _ in self._archived_folders(name)]

    def archived_change(self, name: str) -> Change | None:
        """Return the newest archived change of this name."""
        folders = self._archived_folders(name)
        return Change(self.root, name, f"{_ARCHIVE}/{folders[-1][1]}") if folders else None

    def _archived_folders(self, name: str) -> list[tuple[float, str]]:
        archive, found = self.changes_dir / _ARCHIVE, []
        with suppress(OSError):
            changed = archive.stat().st_ctime
            # File times are coarse, so a folder that has just changed may do so again unnoticed.
            is_settled = datetime.now().timestamp() - changed > _SECONDS_TO_SETTLE
            read = _folders_by_name if is_settled else _folders_by_name.__wrapped__
            for folder, day in read(archive, changed).get(name, ()):
                found.append((_archived_at(archive / folder, day), folder))
        return sorted(found)

    def names(self) -> list[str]:
        """List the changes that are not archived, sorted."""
        names = (path.name for path in self.changes_dir.glob("*") if not path.is_symlink())
        return sorted(name for name in filter(_is_folder_name, names) if self.change(name).exists)

    def change(self, name: str) -> Change:
        """Return a change, which need not exist. A name that would lead elsewhere is refused."""
        if not _is_folder_name(name):
            raise UserError("openspec.bad_name", name=name[:_MAX_NAME])
        return Change(self.root, name)

    def change_at(self, path: Path) -> Change | None:
        """Find the unarchived change that holds a path. A relative one starts at the root."""
        if "\0" in str(path):
            return None
        target, changes = real(self.root / path), real(self.changes_dir)
        if changes not in target.parents:
            return None
        name = target.relative_to(changes).parts[0]
        is_folder = _is_folder_name(name) and not os.path.isfile(changes / name)  # noqa: PTH113
        return self.change(name) if is_folder else None

    def context(self) -> str:
        """Return what the project tells every agent: `context` in its config, else project.md."""
        configured = setting(self.root, config_path(self.root), "context").strip()
        older = self.root / "openspec" / "project.md"
        return configured or clean(text_inside(self.root, older) or "").strip()

    def store(self) -> str | None:
        """Name the store that this folder's config points to, unless it has changes of its own."""
        named = setting(self.root, config_path(self.root), "store")
        return named if named and not holds_plans(self.root) else None


def find_project(cwd: Path) -> Project | None:
    """Find the nearest OpenSpec folder or the store that it names, else the default store.

    A folder whose store cannot be found is a project without changes.
    """
    root = openspec_root(cwd)
    nearest = Project(root) if root else None
    name = nearest.store() if nearest else global_settings().get("defaultStore")
    if isinstance(name, str) and (store := store_root(name)):
        return Project(store, root or real(cwd))
    return nearest


def is_change_name(text: str) -> bool:
    """Say whether `openspec new change` would take this name."""
    return len(text) <= _MAX_NAME and text != _ARCHIVE and _KEBAB.fullmatch(text) is not None


def pack_of(project: Project, change: Change) -> str:
    """Compose a change's context pack."""
    root = project.root
    conventions = Conventions(
        rules={id: config_list(root, "rules", id) for id in schema_of(root, change.path).ids},
        guidance=config_list(root, "operations", "apply", "guidance"),
        skips_specs=change.skips_specs,
        is_in_store=root != project.code_root,
    )
    documents = steady_documents(project, change)
    return pack_text(change.name, project.context(), documents, conventions=conventions)


def steady_documents(project: Project, change: Change) -> list[Document]:
    """List a change's documents in a form that ticking a task does not alter.

    Boxes outside the task lists stay as they are: there a tick records a choice, not progress.
    """
    lists = {path.relative_to(project.root).as_posix() for path in change.task_files()}
    return [
        Document(document.path, without_ticks(clean(document.text)))
        if document.text and document.path in lists
        else document
        for document in change.documents()
    ]


@lru_cache(maxsize=8)
def _folders_by_name(archive: Path, changed: float) -> dict[str, list[tuple[str, str]]]:
    """List each name's archived folders and their days. `changed` only keys the cache."""
    found: dict[str, list[tuple[str, str]]] = {}
    for folder in os.listdir(archive):  # noqa: PTH208 (several times quicker)
        dated = _DATED.fullmatch(folder)
        found.setdefault(folder, []).append((folder, dated[1] if dated else ""))
        if dated:
            found.setdefault(dated[2], []).append((folder, dated[1]))
    return found


def _archived_at(folder: Path, day: str) -> float:
    """A move sets a folder's change time. So does a checkout, but then its name has the day."""
    moved = folder.lstat().st_ctime
    try:
        return min(moved, datetime.combine(date.fromisoformat(day), time.max).timestamp())
    except ValueError:
        return moved


def _is_folder_name(name: str) -> bool:
    # Wider than `is_change_name`, because OpenSpec also lists folders that were made by hand.
    return name != _ARCHIVE and re.fullmatch(r"(?!\.|\w:)[^/\\\0]{1,255}", name) is not None
