"""Finds which files a change's schema asks for, and which of them hold its tasks."""

import os
import posixpath
import re
import sys
from functools import lru_cache
from pathlib import Path

import attrs
from strictyaml.ruamel.error import YAMLError
from strictyaml.ruamel.loader import BaseLoader

from opsx_host.files import real
from opsx_host.openspec._files import text_inside

_MAX_YAML_CHARACTERS = 200_000
_SPECS = "specs/**/*.md"
_NULLS = ("", "~", "null")


@attrs.frozen
class Schema:
    """The patterns of a schema's artifacts, and that of its task lists."""

    artifacts: tuple[str, ...] = ("proposal.md", "design.md", _SPECS, "tasks.md")
    tracks: str = "tasks.md"


def config_path(root: Path) -> Path | None:
    """Find the project's `config.yaml`, in either spelling."""
    paths = (root / "openspec" / name for name in ("config.yaml", "config.yml"))
    return next(filter(os.path.exists, paths), None)


def setting(root: Path, path: Path | None, key: str) -> str:
    """Read a top-level text from a YAML file, or "" if there is none."""
    value = _mapping(root, path).get(key) if path else None
    return value if isinstance(value, str) and value not in _NULLS else ""


def schema_of(root: Path, change: Path) -> Schema:
    """Look a change's schema up in the project, then among the user's. Else it is the stock one."""
    name = (
        setting(root, change / ".openspec.yaml", "schema")
        or setting(root, config_path(root), "schema")
        or "spec-driven"
    )
    if re.search(r"[/\\:\0]|^\.\.?$", name):
        return Schema()
    for schemas in (root / "openspec" / "schemas", _user_data() / "openspec" / "schemas"):
        folder = real(schemas / re.sub(r"\.ya?ml$", "", name))
        if content := _mapping(folder, folder / "schema.yaml"):
            return _schema(content)
    return Schema()


def matches(pattern: str, path: str) -> bool:
    """Match a relative POSIX path. As in OpenSpec, wildcards pass over names with a leading dot."""
    # wcmatch takes a while to load, and the stock schema does not need it.
    if pattern == _SPECS:
        return re.fullmatch(r"specs(?:/[^./][^/]*)+\.md", path) is not None
    if pattern in Schema().artifacts:
        return pattern == path
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
    try:
        return glob.globmatch(path, posixpath.normpath(pattern.replace("\\", "/")), flags=flags)
    except Exception:
        # wcmatch does not export the error with which it refuses over 1,000 alternatives.
        return False


def _schema(content: dict[object, object]) -> Schema:
    """Read a schema. OpenSpec sets aside one that lacks a required field, and so does this."""
    listed = content.get("artifacts")
    if not isinstance(listed, list) or not {"name", "version"} <= content.keys():
        return Schema()
    patterns: dict[str, str] = {}
    for artifact in listed:
        match artifact:
            case {"id": str(name), "generates": str(pattern), "description": _, "template": _}:
                patterns[name] = pattern
            case _:
                return Schema()
    match content:
        case {"apply": dict(phase)} if not phase.get("requires"):
            return Schema()
        case {"apply": {"tracks": str(tracks)}} if tracks not in _NULLS:
            tracked = tracks if tracks in patterns.values() else None
        case _:
            tracked = patterns.get("tasks")
    return Schema((*Schema().artifacts, *patterns.values()), tracked or Schema().tracks)


def _user_data() -> Path:
    if moved := os.environ.get("XDG_DATA_HOME"):
        return Path(moved)
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    return Path.home() / ".local" / "share"


def _mapping(root: Path, path: Path) -> dict[object, object]:
    text = text_inside(root, path)
    return _parse(text) if text and len(text) <= _MAX_YAML_CHARACTERS else {}


# Reading is cheap and parsing is not. Unlike a time of change, the text cannot be stale.
@lru_cache(maxsize=256)
def _parse(text: str) -> dict[object, object]:
    # This parser trips over a tab at a line's end.
    tidy = "\n".join(line.rstrip(" \t") for line in re.split(r"\r\n?|\n", text))
    try:
        content = BaseLoader(tidy).get_single_data()
    except (YAMLError, AssertionError, ValueError, OverflowError, TypeError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}
