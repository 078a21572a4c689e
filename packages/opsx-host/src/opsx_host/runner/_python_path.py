"""Makes Python import a worktree's code where an editable install leads to the user's checkout.

Otherwise the checks would test files that no agent has touched, and pass whatever the work is.
"""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from opsx_host.files import real
from opsx_host.programs import capture

# Prints the folders that a Python imports from, other than its own. Most editable installs are on
# `sys.path`. For the rest, setuptools names the packages that its import hook finds.
_IMPORT_FOLDERS = """
import sys
sys.path = [entry for entry in sys.path if entry]
from importlib import metadata, util
from pathlib import Path
for entry in sys.path:
    if {Path(sys.prefix), Path(sys.base_prefix)}.isdisjoint(Path(entry).parents):
        print(entry)
for project in metadata.distributions():
    if '"editable"' in (project.read_text("direct_url.json") or ""):
        names = filter(str.isidentifier, (project.read_text("top_level.txt") or "").split())
        for spec in filter(None, map(util.find_spec, names)):
            for path in spec.submodule_search_locations or [spec.origin]:
                print(Path(path).parent)
"""


def python_path(project: Path, source: Path, top: Path, checks: Iterable[str]) -> dict[str, str]:
    """Return the variable that puts the worktree `top` before the checkout `source`, if needed."""
    found = [folder for python in _pythons(project, checks) for folder in _folders(python, project)]
    folders = [str(top / it.relative_to(source)) for it in found if it.is_relative_to(source)]
    if not folders:
        return {}
    entries = dict.fromkeys([*folders, os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(filter(None, entries))}


def _pythons(project: Path, checks: Iterable[str]) -> list[str]:
    """List the Pythons that a check may use: on PATH, in the project, or beside what it names."""
    words = ["python", "python3", *(word for check in checks for word in check.split())]
    # `Path.expanduser` raises for a word such as `~x` that names no user.
    programs = filter(None, map(shutil.which, map(os.path.expanduser, words)))
    folders = [Path(program).absolute().parent for program in programs]
    folders += [file.with_name("bin") for file in project.glob("*/pyvenv.cfg")]
    pythons = (shutil.which("python3", path=folder) for folder in dict.fromkeys(folders))
    return [python for python in pythons if python]


def _folders(python: str, project: Path) -> list[Path]:
    # A Python that cannot start runs no check either.
    with suppress(OSError):
        lines = capture([python, "-B", "-c", _IMPORT_FOLDERS], project).stdout.splitlines()
        return [real(path) for path in map(Path, lines) if path.is_absolute()]
    return []
