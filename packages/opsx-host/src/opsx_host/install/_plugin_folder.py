"""Builds the folder that omp loads, and links and unlinks it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

from opsx_catalog import TWINS
from opsx_host import __version__, omp
from opsx_host.files import replace
from opsx_host.paths import Paths, shipped
from opsx_render import Language, Notice, Voice
from opsx_render.prompts import prompt
from opsx_routing import AGENTS

NAME = "omp-opsx-addon"
_COMMANDS = ("pick-model", "opsx")
_WORDS = ("down", "uncapped", "halted", "paused")
_SETTINGS = "bridge/install.json"
_NO_DOWNLOADS = b"Without this folder, Bun would download any import that omp cannot resolve.\n"


def install(paths: Paths, voice: Voice) -> None:
    """Build the plugin for this interpreter, and link it with the omp on PATH."""
    omp.require()
    _build(paths.plugin, voice)
    omp.run("plugin", "link", str(paths.plugin))
    # Installers may leave no bytecode, without which the first start takes several times longer.
    subprocess.run([sys.executable, "-I", "-m", "opsx_host.wire"], input=b"", capture_output=True)


def refresh_plugin(paths: Paths, voice: Voice) -> bool:
    """Rebuild a folder that an upgrade left behind, and say whether omp now needs a restart.

    A folder that is missing, cannot be written or belongs to another interpreter is left to
    `opsx doctor`.
    """
    try:
        if not _is_ours(paths.plugin) or is_current(paths):
            return False
        _build(paths.plugin, voice)
    except OSError:
        return False
    return True


def uninstall(paths: Paths) -> bool:
    """Unlink and delete the plugin. Say whether there was one."""
    linked = omp.installed() and link_state() is not None
    if linked:
        omp.run("plugin", "uninstall", NAME)
    built = paths.plugin.exists()
    if built:
        shutil.rmtree(paths.plugin)
        if not any(paths.plugin.parent.iterdir()):
            paths.plugin.parent.rmdir()
    return linked or built


def link_state() -> bool | None:
    """Say whether omp has the plugin enabled, or `None` if it does not know it."""
    match omp.ask("plugin", "list"):
        case {"npm": [*plugins]} if all(isinstance(plugin, dict) for plugin in plugins):
            return next((bool(p.get("enabled")) for p in plugins if p.get("name") == NAME), None)
    problem = Notice("doctor.omp_failed", command="plugin list", error=Notice("doctor.no_list"))
    raise omp.OmpError(problem, Notice("doctor.omp_retry"))


def is_current(paths: Paths) -> bool:
    """Say whether the folder is this opsx's, in any language: projects may each have their own."""
    found = _read(paths.plugin)
    settings = found.pop(_SETTINGS, None)
    return found == _files() and any(
        settings == _settings(Voice(language)) for language in get_args(Language)
    )


def _is_ours(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _SETTINGS).read_bytes())["python"] == sys.executable)
    except (ValueError, KeyError, TypeError):
        return False


def _build(folder: Path, voice: Voice) -> None:
    found, wanted = _read(folder), {**_files(), _SETTINGS: _settings(voice)}
    for name, content in wanted.items():
        if found.get(name) != content:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            replace(folder / name, [content])
    for name in found.keys() - wanted.keys():
        (folder / name).unlink(missing_ok=True)


def _files() -> dict[str, bytes]:
    manifest = {
        "name": NAME,
        "version": __version__,
        "type": "module",
        "omp": {"extensions": ["./bridge/index.ts"]},
    }
    files = {
        f"{folder}/{name}": content
        for folder in ("bridge", "agents", "skills")
        for name, content in _read(shipped(folder)).items()
    }
    files["package.json"] = json.dumps(manifest, indent=2).encode()
    files["node_modules/README"] = _NO_DOWNLOADS
    return files


def _settings(voice: Voice) -> bytes:
    commands = {name: voice.say(f"doctor.command_{name}") for name in _COMMANDS}
    # The bridge fills in the cause.
    words = {name: voice.say(f"workflow.bridge_{name}", cause="{cause}") for name in _WORDS}
    settings = {
        "python": sys.executable,
        "commands": commands,
        "note_tool": prompt("note_tool"),
        "compare_keys": TWINS,
        "agents": AGENTS,
        "words": {**words, "refused": prompt("refused_down")},
    }
    return json.dumps(settings, indent=2).encode()


def _read(folder: Path) -> dict[str, bytes]:
    # Hidden files are others': a file browser's notes, or the drafts of another omp's refresh.
    found: dict[str, bytes] = {}
    for path in folder.iterdir() if folder.is_dir() else ():
        if path.name.startswith("."):
            continue
        if path.is_file():
            found[path.name] = path.read_bytes()
        elif not path.is_symlink():
            found.update((f"{path.name}/{name}", data) for name, data in _read(path).items())
    return found
