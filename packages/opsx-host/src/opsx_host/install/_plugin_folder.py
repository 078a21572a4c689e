"""Builds the folder that omp loads, and links and unlinks it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from opsx_host import __version__, omp
from opsx_host.places import Places, shipped
from opsx_render import Voice

NAME = "omp-opsx-addon"
_COMMANDS = ("pick-model", "opsx")
_SETTINGS = "bridge/install.json"


def install(places: Places, voice: Voice) -> None:
    """Build the plugin for this interpreter, and link it with the omp on PATH."""
    omp.require()
    wanted = _files(voice)
    for name, content in wanted.items():
        path = places.plugin / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    for name in _read(places.plugin).keys() - wanted.keys():
        (places.plugin / name).unlink()
    omp.run("plugin", "link", str(places.plugin))
    # Installers may leave no bytecode, without which the first start takes several times longer.
    subprocess.run([sys.executable, "-I", "-m", "opsx_host.wire"], input=b"", capture_output=True)


def uninstall(places: Places) -> bool:
    """Unlink and delete the plugin. Say whether there was one."""
    linked = omp.installed() and link_state() is not None
    if linked:
        omp.run("plugin", "uninstall", NAME)
    built = places.plugin.exists()
    if built:
        shutil.rmtree(places.plugin)
        if not any(places.plugin.parent.iterdir()):
            places.plugin.parent.rmdir()
    return linked or built


def link_state() -> bool | None:
    """Say whether omp has the plugin enabled, or `None` if it does not know it."""
    match omp.ask("plugin", "list"):
        case {"npm": [*plugins]}:
            return next((bool(p.get("enabled")) for p in plugins if p.get("name") == NAME), None)
    return None


def is_current(places: Places, voice: Voice) -> bool:
    """Say whether installing again would change nothing."""
    return _read(places.plugin) == _files(voice)


def _files(voice: Voice) -> dict[str, bytes]:
    manifest = {
        "name": NAME,
        "version": __version__,
        "type": "module",
        "omp": {"extensions": ["./bridge/index.ts"]},
    }
    commands = {name: voice.say(f"doctor.command_{name}") for name in _COMMANDS}
    files = {
        f"{folder}/{name}": content
        for folder in ("bridge", "agents", "skills")
        for name, content in _read(shipped(folder)).items()
    }
    files["package.json"] = json.dumps(manifest, indent=2).encode()
    files[_SETTINGS] = json.dumps(
        {"python": sys.executable, "commands": commands}, indent=2
    ).encode()
    return files


def _read(folder: Path) -> dict[str, bytes]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
