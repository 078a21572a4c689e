"""A published copy of the checkout, and users who have installers but no opsx."""

import shutil
import subprocess
import sys

import pytest

from harness import BASE_VERSION, World
from harness.toolchain import ROOT, TOOLS

AWKWARD = "我的 文件"
INSTALLERS = TOOLS / "python"


def equip(world, cache):
    (world.bin / "opsx").unlink()
    for name in ("pip", "uv"):
        (world.bin / name).symlink_to(INSTALLERS / "bin" / name)
    wheels = (INSTALLERS / "wheels").as_uri()
    settings = world.home / ".config" / "uv" / "uv.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text(f'no-index = true\nfind-links = ["{wheels}"]\n')
    world.env |= {
        "PIP_CONFIG_FILE": "/dev/null",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_FIND_LINKS": wheels,
        "PIP_NO_INDEX": "1",
        "UV_CACHE_DIR": str(cache),
        "UV_PYTHON": sys._base_executable,
        "UV_TOOL_BIN_DIR": str(world.bin),
    }
    world.opsx_yml("plan_providers: [plan]\npayg_providers: [metered]\n")
    return world


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("uv-cache")


@pytest.fixture
def user(make_world, cache):
    """A world whose every path has a space and Chinese characters."""
    return equip(make_world(name=AWKWARD), cache)


@pytest.fixture(scope="session")
def publisher(require_isolation, tmp_path_factory, cache):
    """A world whose project is the working tree, committed, with a checkout's litter on top."""
    world = equip(World(tmp_path_factory.mktemp(AWKWARD), BASE_VERSION), cache)
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, encoding="utf-8").split("\0"):
        if (ROOT / name).is_file():
            (world.project / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, world.project / name)
    world.run("git", "add", ".").check()
    world.run("git", "commit", "--quiet", "-m", "Publish").check()
    for name in (".tools/litter", "uv.lock", "notes.txt", "packages/opsx-host/.hypothesis/litter"):
        world.write(name, "")
    yield world
    world.close()


@pytest.fixture(scope="session")
def dist(publisher):
    """A folder with every sdist, and the wheel that was built from each."""
    publisher.run("uv", "build", "--all-packages").check()
    publisher.run("uv", "build").check()
    return publisher.project / "dist"
