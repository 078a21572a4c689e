"""Where opsx keeps and finds its files."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

import attrs

_PACKAGE = Path(__file__).parent
_PROJECT_CONFIG = Path(".omp", "opsx.yml")

STORE_IDENTITY = Path(".openspec-store", "store.yaml")
"""The file that makes a folder an OpenSpec store."""


@attrs.frozen
class Paths:
    """The paths that follow from a working directory and omp's agent directory."""

    cwd: Path
    agent_dir: Path
    agent_db: Path

    @classmethod
    def outside_omp(cls, cwd: Path, env: Mapping[str, str]) -> "Paths":
        """Resolve the directories as omp would. Inside omp, the host says where they are."""
        profile = _profile(env)
        if not profile and (moved := env.get("PI_CODING_AGENT_DIR")):
            return cls(cwd, cwd / moved, cwd / moved / "agent.db")
        agent_dir = omp_folder(env) / "agent"
        if (xdg := env.get("XDG_DATA_HOME")) and Path(xdg, "omp", *profile).is_dir():
            return cls(cwd, agent_dir, Path(xdg, "omp", *profile, "agent.db"))
        return cls(cwd, agent_dir, agent_dir / "agent.db")

    @property
    def global_config(self) -> Path:
        """The user's own `opsx.yml`."""
        return self.agent_dir / "opsx.yml"

    @property
    def config_layers(self) -> tuple[Path, ...]:
        """The global `opsx.yml`, then the project's, outermost first. They need not exist."""
        layers = (self.global_config, *_configs_above(self.cwd), self.cwd / _PROJECT_CONFIG)
        return tuple(dict.fromkeys(layers))

    @property
    def plugin(self) -> Path:
        """The folder that `opsx install` builds and omp links."""
        return self.agent_dir / "opsx" / "plugin"

    @property
    def ledger(self) -> Path:
        """The SQLite ledger."""
        return self.agent_dir / "opsx" / "ledger.db"

    @property
    def worktrees(self) -> Path:
        """The folder of `opsx run`'s worktrees."""
        return self.agent_dir / "opsx" / "worktrees"

    @property
    def outages(self) -> Path:
        """What failed requests have taught."""
        return self.agent_dir / "opsx" / "outages.json"

    @property
    def snapshot(self) -> Path:
        """The scores that `/pick-model update` stores."""
        return self.agent_dir / "opsx" / "snapshot.json"


def omp_folder(env: Mapping[str, str]) -> Path:
    """Find `~/.omp`, or the active profile's folder in it."""
    return Path(Path.home(), env.get("PI_CONFIG_DIR") or ".omp", *_profile(env))


def _profile(env: Mapping[str, str]) -> tuple[str, ...]:
    """Give the subfolders that a named profile adds to omp's paths."""
    name = env.get("OMP_PROFILE", env.get("PI_PROFILE", "")).strip()
    return () if name in ("", "default") else ("profiles", name)


def openspec_root(cwd: Path) -> Path | None:
    """Find the nearest folder whose `openspec/` holds changes, specs or a config."""
    start = Path(os.path.realpath(cwd))
    for folder in (start, *start.parents):
        configs = (f"{folder}/openspec/config.yaml", f"{folder}/openspec/config.yml")
        if any(map(os.path.exists, configs)) or holds_plans(folder):
            return folder
    return None


def holds_plans(folder: Path) -> bool:
    """Say whether a folder's `openspec/` has changes or specs, and not a store of that name."""
    places = filter(os.path.isdir, (f"{folder}/openspec/changes", f"{folder}/openspec/specs"))
    return any(not os.path.exists(f"{place}/{STORE_IDENTITY}") for place in places)  # noqa: PTH110


def _configs_above(cwd: Path) -> list[Path]:
    """List the files above `cwd`, up to the repository's top but short of the home folder."""
    start, home = Path(os.path.realpath(cwd)), Path(os.path.realpath(Path.home()))
    folders, in_repository = [], False
    for folder in (start, *start.parents):
        if folder == home:
            break
        in_repository = os.path.lexists(folder / ".git")
        if in_repository or folder != folder.parent:
            folders.append(folder)
        if in_repository:
            break
    return [
        folder / _PROJECT_CONFIG
        for folder in reversed(folders[1:])
        if _has_trusted_config(folder, start, in_repository=in_repository)
    ]


def _has_trusted_config(folder: Path, cwd: Path, *, in_repository: bool) -> bool:
    """Another user's file counts only as part of a repository, and not where anyone may write."""
    file = folder / _PROJECT_CONFIG
    try:
        owners = {file.lstat().st_uid, file.parent.lstat().st_uid}
        if os.name == "nt" or owners <= {os.getuid(), cwd.stat().st_uid}:
            return True
        return in_repository and not folder.stat().st_mode & stat.S_IWOTH
    except OSError:
        return False


def shipped(name: str) -> Path:
    """Find a folder that ships with opsx: inside the package, or at the root of a checkout."""
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parents[3] / name
