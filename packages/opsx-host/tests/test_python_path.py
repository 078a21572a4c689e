"""Which code a Python imports in a worktree, when the checkout is installed as editable."""

import os
import subprocess
import sys

import pytest

from opsx_host.runner._python_path import python_path

HOOK = """
import sys
from importlib.machinery import PathFinder

class Finder:
    def find_spec(self, name, path=None, target=None):
        return PathFinder.find_spec(name, [{source!r}]) if name == "shop" else None

sys.meta_path.append(Finder())
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The packages' folder of a virtual environment outside the project."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    for name in ("source", "top"):
        (tmp_path / name / "shop").mkdir(parents=True)
        (tmp_path / name / "shop/__init__.py").write_text(f"print({name!r})")
    return next(tmp_path.glob("venv/lib/*/site-packages"))


def imported(tmp_path, env):
    command = [tmp_path / "venv/bin/python", "-c", "import shop"]
    return subprocess.check_output(command, cwd=tmp_path, env=os.environ | env, text=True).strip()


def variables(tmp_path):
    source, check = tmp_path / "source", f"{tmp_path}/venv/bin/python -m pytest ~nobody-at-all"
    return python_path(source, source, tmp_path / "top", [check])


@pytest.mark.parametrize("way", ["path file", "import hook", "variable"])
def test_the_worktree_comes_before_the_checkout(tmp_path, site, monkeypatch, way):
    source = str(tmp_path / "source")
    if way == "path file":
        (site / "shop.pth").write_text(source)
    elif way == "variable":
        monkeypatch.setenv("PYTHONPATH", source)
        monkeypatch.setenv("PYTHONSAFEPATH", "1")
    else:
        (site / "shop.pth").write_text("import hook")
        (site / "hook.py").write_text(HOOK.format(source=source))
        (info := site / "shop-1.dist-info").mkdir()
        (info / "direct_url.json").write_text('{"dir_info": {"editable": true}}')
        (info / "top_level.txt").write_text("shop\ngone\n")

    assert imported(tmp_path, {}) == "source"
    assert imported(tmp_path, variables(tmp_path)) == "top"


def test_a_virtual_environment_in_the_project_is_no_editable_install(tmp_path, site):
    (tmp_path / "venv").rename(tmp_path / "source/.venv")

    assert variables(tmp_path) == {}
