"""Snapshots and diffs of a working tree. The user's index, refs and files are only ever read."""

from opsx_host.git._process import GitError, run
from opsx_host.git._repository import FileChange, Repository

__all__ = ["FileChange", "GitError", "Repository", "run"]
