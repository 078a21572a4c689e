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

from opsx_host.errors import UserError
from opsx_host.files import real
from opsx_host.openspec._files import text_inside

METADATA = ".openspec.yaml"

_MAX_YAML_CHARACTERS = 200_000
_SPECS = "specs/**/*.md"
_NULLS = ("", "~", "null")


@attrs.frozen
class Schema:
    """The patterns of a schema's artifacts, that of its task lists, and the artifacts' ids."""

    artifacts: tuple[str, ...] = ("proposal.md", "design.md", _SPECS, "tasks.md")
    tracks: str = "tasks.md"
    ids: tuple[str, ...] = ("proposal", "specs", "design", "tasks")


def config_path(root: Path) -> Path | None:
    """Find the project's `config.yaml`, in either spelling."""
    paths = (root / "openspec" / name for name in ("config.yaml", "config.yml"))
    return next(filter(os.path.exists, paths), None)


def setting(root: Path, path: Path | None, key: str) -> str:
    """Read a top-level text from a YAML file, or "" if there is none."""
    value = mapping(root, path).get(key) if path else None
    return value if isinstance(value, str) and value not in _NULLS else ""


def config_list(root: Path, *keys: str) -> tuple[str, ...]:
    """Read a list of texts from `config.yaml`. As in OpenSpec, any other item voids the list."""
    path = config_path(root)
    value: object = mapping(root, path) if path else None
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return tuple(filter(None, value))
    return ()


def dependencies(root: Path, path: Path) -> list[str]:
    """Read `depends_on`: a list of names, or one text with commas between them."""
    shown, content = path.relative_to(root).as_posix(), _read(root, path)
    if content is None and os.path.lexists(path):
        raise UserError("openspec.bad_yaml", path=shown)
    value = (content or {}).get("depends_on", "")
    if value in _NULLS:
        return []
    names: list[str] = []
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, str) or re.search(r"[/\\\0\n]", item.strip()):
            raise UserError("openspec.bad_depends_on", path=shown)
        names += (name.strip() for name in re.split("[,，、]", item))
    return list(dict.fromkeys(filter(None, names)))


def schema_of(root: Path, change: Path) -> Schema:
    """Look a change's schema up in the project, then among the user's. Else it is the stock one."""
    name = (
        setting(root, change / METADATA, "schema")
        or setting(root, config_path(root), "schema")
        or "spec-driven"
    )
    if re.search(r"[/\\:\0]|^\.\.?$", name):
        return Schema()
    for schemas in (root / "openspec" / "schemas", user_data() / "openspec" / "schemas"):
        folder = real(schemas / re.sub(r"\.ya?ml$", "", name))
        if content := mapping(folder, folder / "schema.yaml"):
            return _schema(content)
    return Schema()


def matches(pattern: str, path: str) -> bool:
    """Match a relative POSIX path. As in OpenSpec, wildcards pass over names with a leading dot."""
    # wcmatch takes a while to load, and the stock schema does not need it.
    if pattern == _SPECS:
        return re.fullmatch(r"specs(?:/[^./][^/]*)+\.md", path) is not None
    if pattern in (METADATA, *Schema().artifacts):
        return pattern == path
    from wcmatch import glob

    pattern = posixpath.normpath(pattern.replace("\\", "/"))
    # In OpenSpec, `!(a)` is the one wildcard that takes a leading dot.
    pattern = re.sub(r"(^|/)!\(", r"\1?(.)!(", pattern)
    flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
    try:
        return glob.globmatch(path, pattern, flags=flags)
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
    return Schema(
        (*Schema().artifacts, *patterns.values()), tracked or Schema().tracks, tuple(patterns)
    )


def user_data() -> Path:
    """Find the folder under which OpenSpec keeps the user's schemas and list of stores."""
    if moved := os.environ.get("XDG_DATA_HOME"):
        return Path(moved)
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    return Path.home() / ".local" / "share"


def mapping(root: Path, path: Path) -> dict[object, object]:
    """Read a YAML file's keys and values, or none if it cannot be read."""
    return _read(root, path) or {}


def _read(root: Path, path: Path) -> dict[object, object] | None:
    """Read a YAML mapping. A file that is missing, or holds anything else, gives None."""
    text = text_inside(root, path)
    return None if text is None or len(text) > _MAX_YAML_CHARACTERS else _parse(text)


# Reading is cheap and parsing is not. Unlike a time of change, the text cannot be stale.
@lru_cache(maxsize=256)
def _parse(text: str) -> dict[object, object] | None:
    # This parser trips over a tab at a line's end.
    tidy = "\n".join(line.rstrip(" \t") for line in re.split(r"\r\n?|\n", text))
    try:
        content = BaseLoader(tidy).get_single_data()
    except (YAMLError, AssertionError, ValueError, OverflowError, TypeError, RecursionError):
        return None
    if content is None:
        return {}
    return content if isinstance(content, dict) else None
