"""What `opsx init` does to a project: OpenSpec if it is missing, and checks if there are none."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import attrs

import opsx_config
from opsx_host.errors import UserError
from opsx_host.files import real, replace
from opsx_host.install._propose_checks import propose_checks
from opsx_host.paths import openspec_root
from opsx_host.programs import capture
from opsx_render import Notice

__all__ = [
    "create_openspec",
    "has_checks_key",
    "project_root",
    "propose_checks",
    "require_openspec",
    "write_checks",
]

_CHECKS_KEY = r"""(?im)^\ufeff? *["']?checks["']? *:"""
_BARE_CHECKS_KEY = re.compile(_CHECKS_KEY + r"[ \t]*(?:#[^\r\n]*)?\r?\n")


def project_root(cwd: Path) -> Path:
    """Find OpenSpec's root, else the repository's top, else the nearest folder with tests."""
    if root := openspec_root(cwd):
        return root
    start = real(cwd)
    home = real(Path.home())
    folders = [it for it in (start, *start.parents) if it != home and it not in home.parents]
    for folder in folders:
        if os.path.lexists(folder / ".git"):
            return folder
    return next((folder for folder in folders if propose_checks(folder)), start)


def require_openspec() -> str:
    """Return the path of OpenSpec's command."""
    if program := shutil.which("openspec"):
        return program
    problem, fix = Notice("doctor.openspec_missing"), Notice("doctor.openspec_install")
    raise UserError("doctor.failure", problem=problem, fix=fix)


def create_openspec(root: Path) -> None:
    """Have OpenSpec write its folder, and its skills for omp."""
    try:
        done = capture([require_openspec(), "init", "--tools", "oh-my-pi"], root)
    except subprocess.TimeoutExpired as error:
        raise UserError("init.openspec_failed", error=error) from error
    if done.returncode:
        raise UserError("init.openspec_failed", error=(done.stderr or done.stdout).strip()[-300:])


def has_checks_key(path: Path) -> bool:
    """Say whether a file gives `checks` a value, even `[]`."""
    return bool(re.search(_CHECKS_KEY, _BARE_CHECKS_KEY.sub("", _text(path) + "\n")))


def write_checks(path: Path, commands: list[str]) -> None:
    """Add checks to a file. Every byte that it held stays, and so does what they mean."""
    content = _with_checks(_text(path), commands).encode()
    checks = tuple(map(opsx_config.Check, commands))
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        loaded = opsx_config.load([draft])
    if loaded.config != attrs.evolve(opsx_config.load([path]).config, checks=checks):
        raise UserError("init.cannot_add", path=path)
    path.parent.mkdir(exist_ok=True)
    replace(real(path), [content])


def _with_checks(text: str, commands: list[str]) -> str:
    ending = re.search(r"\r\n?|\n", text)
    newline = ending[0] if ending else "\n"
    if text.removeprefix("\ufeff") and not text.endswith(("\r", "\n")):
        text += newline
    first_key = re.search(r"(?m)^\ufeff?( *)\w", text)
    indent = first_key[1] if first_key else ""
    entries = "".join(f"{indent}  - {command}{newline}" for command in commands)
    if bare := _BARE_CHECKS_KEY.search(text):
        return text[: bare.end()] + entries + text[bare.end() :]
    return f"{text}{indent}checks:{newline}{entries}"


def _text(path: Path) -> str:
    return path.read_bytes().decode() if path.exists() else ""
