"""Reads an OpenSpec project from its files, and keeps each change's scratchpad."""

from opsx_host.openspec._change import Change
from opsx_host.openspec._entries import Note, Zone, keeps_everything, live_entries
from opsx_host.openspec._project import (
    Project,
    find_project,
    is_change_name,
    pack_of,
    steady_documents,
)
from opsx_host.openspec._scratchpad import NewNote, Scratchpad, stored_text
from opsx_host.openspec._stores import global_settings
from opsx_host.openspec._tasks import (
    Progress,
    TaskGroup,
    only_ticks_differ,
    progress_in,
    with_ticks_of,
    without_ticks,
)
from opsx_render.pack import Document

__all__ = [
    "Change",
    "Document",
    "NewNote",
    "Note",
    "Progress",
    "Project",
    "Scratchpad",
    "TaskGroup",
    "Zone",
    "find_project",
    "global_settings",
    "is_change_name",
    "keeps_everything",
    "live_entries",
    "only_ticks_differ",
    "pack_of",
    "progress_in",
    "steady_documents",
    "stored_text",
    "with_ticks_of",
    "without_ticks",
]
