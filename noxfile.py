"""Every check. `uv run nox` runs them all but the benchmarks."""

import runpy
import shutil
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv"
nox.options.reuse_venv = "yes"

ROOT = Path(__file__).parent
PACKAGES = sorted(path.parent.name for path in ROOT.glob("packages/*/pyproject.toml"))
BRIDGE = "packages/opsx-host/src/opsx_host/bridge"
# Loaded by path: the installer needs nothing but the standard library, unlike its package.
TOOLCHAIN = runpy.run_path(str(ROOT / "tests" / "harness" / "toolchain.py"))


def sync(session: nox.Session, *options: str) -> None:
    """Make the session's environment hold exactly what `uv sync` gives with these options."""
    environment = session.virtualenv.location
    session.run_install(
        *("uv", "sync", "--quiet", f"--python={environment}", *options),
        env={"UV_PROJECT_ENVIRONMENT": environment},
    )


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff, strict mypy and the import contracts."""
    sync(session)
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")


@nox.session(venv_backend="none")
def bridge(session: nox.Session) -> None:
    """Biome, and strict tsc against omp's own types. `-- --write` applies Biome's fixes."""
    TOOLCHAIN["install"]("checkers", f"omp-{TOOLCHAIN['BASE_VERSION']}")
    biome, tsc = (TOOLCHAIN["executable"]("checkers", name) for name in ("biome", "tsc"))
    config = "--config-path=tests/toolchain/biome.json"
    session.run(biome, "check", config, "--error-on-warnings", *session.posargs, BRIDGE)
    session.run(tsc, "--project", "tests/toolchain/tsconfig.json")


@nox.session
@nox.parametrize("name", [nox.param(name, id=name) for name in PACKAGES])
def package(session: nox.Session, name: str) -> None:
    """One package's tests, with only its declared dependencies installed."""
    sync(session, f"--package={name}", "--no-default-groups", "--group=test")
    session.run("pytest", f"packages/{name}", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Everything under tests/ but the benchmarks: real omp, offline."""
    if not shutil.which("tmux"):
        session.error("the terminal tests need tmux: install it with your package manager")
    sync(session, "--compile-bytecode")
    session.run("pytest", "-n", "2", "--ignore=tests/bench", *(session.posargs or ["tests"]))


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """The benchmarks, one at a time, with LiteLLM as the yardstick."""
    sync(session, "--compile-bytecode", "--inexact")
    session.install("--compile-bytecode", "litellm==1.114.2")
    # Otherwise importing LiteLLM downloads its price list.
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    session.run("pytest", "-s", *(session.posargs or ["tests/bench"]), env=offline)
