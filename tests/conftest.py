"""Seals the test run off from the network, and offers worlds to every suite."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness import BASE_VERSION, OMP_VERSIONS, World, isolation, toolchain
from harness.server import Server

_TESTS = Path(__file__).parent
_REFUSAL = pytest.StashKey[str]()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """Fetch what the tests need, then leave the network. xdist's workers inherit the result."""
    if not hasattr(config, "workerinput") and not isolation.is_isolated():
        toolchain.install(*toolchain.RUNTIME)
        for script in sorted(_TESTS.glob("*/prepare.py")):
            if _is_selected(script.parent, config):
                subprocess.run([sys.executable, script], check=True)
    try:
        isolation.enter()
    except isolation.NotIsolated as error:
        if os.environ.get("CI"):
            raise pytest.UsageError(str(error)) from error
        config.stash[_REFUSAL] = str(error)


def pytest_report_header() -> str:
    kinds = (f"{version} ({toolchain.install_kind(version)})" for version in OMP_VERSIONS)
    return f"omp: {', '.join(kinds)}"


def _is_selected(suite: Path, config: pytest.Config) -> bool:
    def resolve(argument: str) -> Path:
        return (config.invocation_params.dir / argument.partition("::")[0]).resolve()

    ignored = map(resolve, config.getoption("ignore") or ())
    return not any(suite.is_relative_to(path) for path in ignored) and any(
        suite.is_relative_to(path) or path.is_relative_to(suite)
        for path in map(resolve, config.args)
    )


@pytest.fixture(scope="session")
def require_isolation(pytestconfig: pytest.Config) -> None:
    """Skips whatever needs a world, where the run could not leave the network."""
    if refusal := pytestconfig.stash.get(_REFUSAL, None):
        pytest.skip(f"omp is never run unisolated: {refusal}")


@pytest.fixture
def make_world(
    require_isolation: None, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[..., World]]:
    """Makes worlds that are closed after the test, for when one is not enough."""
    with ExitStack() as stack:

        def make(
            version: str = BASE_VERSION, *, server: Server | None = None, name: str = "world"
        ) -> World:
            world = World(tmp_path_factory.mktemp(name), version, server)
            stack.callback(world.close)
            return world

        yield make


@pytest.fixture(params=OMP_VERSIONS)
def omp(request: pytest.FixtureRequest, make_world: Callable[..., World]) -> World:
    """A world on each supported version of omp."""
    return make_world(request.param)


@pytest.fixture
def omp_once(make_world: Callable[..., World]) -> World:
    """A world on the base version, for behaviour that does not depend on omp's."""
    return make_world()
