"""Worlds in which opsx is installed, and knows `plan` for a plan and `metered` for metered."""

import shutil

import pytest

from harness import BASE_VERSION, World


@pytest.fixture(scope="session")
def add_plugin(tmp_path_factory):
    """Gives a world a copy of one real installation, which saves a run of omp for each test."""
    originals = []

    def add(world):
        if not originals:
            originals.append(World(tmp_path_factory.mktemp("installed"), BASE_VERSION))
            originals[0].install()
        plugin, plugins = world.agent_dir / "opsx" / "plugin", world.home / ".omp" / "plugins"
        shutil.copytree(originals[0].agent_dir / "opsx" / "plugin", plugin)
        shutil.copytree(originals[0].home / ".omp" / "plugins", plugins, symlinks=True)
        [link] = (plugins / "node_modules").iterdir()
        link.unlink()
        link.symlink_to(plugin)
        world.opsx_yml("plan_providers: [plan]\npayg_providers: [metered]\n")
        return world

    yield add
    for original in originals:
        original.close()


@pytest.fixture
def planned(omp, add_plugin):
    return add_plugin(omp)


@pytest.fixture
def planned_once(omp_once, add_plugin):
    return add_plugin(omp_once)
