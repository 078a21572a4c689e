"""Builds the folder that omp loads, and links and unlinks it."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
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
_BRIDGE_MESSAGES = ("down", "uncapped", "halted", "paused")
_SETTINGS_FILE = "bridge/install.json"
_MODULES_README = b"Without this folder, Bun would download any import that omp cannot resolve.\n"


def install(paths: Paths, voice: Voice) -> None:
    """Build the plugin for this interpreter, and link it with the omp on PATH."""
    omp.require()
    _build(paths.plugin, voice)
    omp.run("plugin", "link", str(paths.plugin))
    _prepare_bytecode()


def refresh_plugin(paths: Paths, voice: Voice) -> bool:
    """Rebuild a folder that an upgrade left behind, and say whether omp now needs a restart.

    A folder that is missing, cannot be written or belongs to another interpreter is left to
    `opsx doctor`.
    """
    try:
        if not _uses_this_python(paths.plugin) or is_current(paths):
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
            for plugin in plugins:
                if plugin.get("name") == NAME:
                    return bool(plugin.get("enabled"))
            return None
    problem = Notice("doctor.omp_failed", command="plugin list", error=Notice("doctor.no_list"))
    raise omp.OmpError(problem, Notice("doctor.omp_retry"))


def is_current(paths: Paths) -> bool:
    """Say whether the folder is what this opsx would build. Projects may differ in language."""
    found = _read_folder(paths.plugin)
    settings = found.pop(_SETTINGS_FILE, None)
    return found == _plugin_files() and any(
        settings == _bridge_settings(Voice(language)) for language in get_args(Language)
    )


def _prepare_bytecode() -> None:
    """Run the sidecar once. Installers may leave no bytecode, which makes a first start slow."""
    subprocess.run([sys.executable, "-I", "-m", "opsx_host.wire"], input=b"", capture_output=True)
    # Version 0.1.0 wrote these caches, and no installer knows of them.
    for cache in shipped("wire").glob("__pycache__/kept.*"):
        with suppress(OSError):
            cache.unlink()


def _uses_this_python(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _SETTINGS_FILE).read_bytes())["python"] == sys.executable)
    except (ValueError, KeyError, TypeError):
        return False


def _build(folder: Path, voice: Voice) -> None:
    """Write the files that differ, and delete those that the plugin does not have."""
    found = _read_folder(folder)
    wanted = {**_plugin_files(), _SETTINGS_FILE: _bridge_settings(voice)}
    for name, content in wanted.items():
        if found.get(name) != content:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            replace(folder / name, [content])
    for name in found.keys() - wanted.keys():
        (folder / name).unlink(missing_ok=True)


def _plugin_files() -> dict[str, bytes]:
    """Give every file of the plugin but its settings, by relative path."""
    manifest = {
        "name": NAME,
        "version": __version__,
        "type": "module",
        "omp": {"extensions": ["./bridge/index.ts"]},
    }
    files = {
        f"{folder}/{name}": content
        for folder in ("bridge", "agents", "skills")
        for name, content in _read_folder(shipped(folder)).items()
    }
    files["package.json"] = json.dumps(manifest, indent=2).encode()
    files["node_modules/README"] = _MODULES_README
    return files


def _bridge_settings(voice: Voice) -> bytes:
    """Give `install.json`: what the bridge must know without asking the sidecar."""
    commands = {name: voice.say(f"doctor.command_{name}") for name in _COMMANDS}
    # The bridge fills in the cause.
    words = {
        name: voice.say(f"workflow.bridge_{name}", cause="{cause}") for name in _BRIDGE_MESSAGES
    }
    settings = {
        "python": sys.executable,
        "commands": commands,
        "note_tool": prompt("note_tool"),
        "compare_keys": TWINS,
        "agents": AGENTS,
        "words": {**words, "refused": prompt("refused_down")},
    }
    return json.dumps(settings, indent=2).encode()


def _read_folder(folder: Path) -> dict[str, bytes]:
    """Read a folder's files, by relative path.

    Hidden files are left out: a file browser may have written them, or another omp may be doing so.
    """
    found: dict[str, bytes] = {}
    for path in folder.iterdir() if folder.is_dir() else ():
        if path.name.startswith("."):
            continue
        if path.is_file():
            found[path.name] = path.read_bytes()
        elif not path.is_symlink():
            found.update((f"{path.name}/{name}", data) for name, data in _read_folder(path).items())
    return found
