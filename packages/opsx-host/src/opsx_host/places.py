"""Where opsx keeps and finds its files."""

from collections.abc import Mapping
from pathlib import Path

import attrs

_PACKAGE = Path(__file__).parent


@attrs.frozen
class Places:
    """The paths that follow from a working directory and omp's agent directory."""

    cwd: Path
    agent_dir: Path
    agent_db: Path

    @classmethod
    def outside_omp(cls, cwd: Path, env: Mapping[str, str]) -> "Places":
        """Resolve the directories as omp would. Inside omp, the host says where they are."""
        root = Path.home() / (env.get("PI_CONFIG_DIR") or ".omp")
        data = Path(xdg, "omp") if (xdg := env.get("XDG_DATA_HOME")) else None
        profile = env.get("OMP_PROFILE", env.get("PI_PROFILE", "")).strip()
        if profile not in ("", "default"):
            root, data = root / "profiles" / profile, data and data / "profiles" / profile
        elif moved := env.get("PI_CODING_AGENT_DIR"):
            return cls(cwd, cwd / moved, cwd / moved / "agent.db")
        return cls(
            cwd, root / "agent", (data if data and data.is_dir() else root / "agent") / "agent.db"
        )

    @property
    def config_layers(self) -> tuple[Path, Path]:
        """The global `opsx.yml`, then the project's."""
        return self.agent_dir / "opsx.yml", self.cwd / ".omp" / "opsx.yml"

    @property
    def plugin(self) -> Path:
        """The folder that `opsx install` builds and omp links."""
        return self.agent_dir / "opsx" / "plugin"

    @property
    def ledger(self) -> Path:
        """The SQLite ledger."""
        return self.agent_dir / "opsx" / "ledger.db"

    @property
    def snapshot(self) -> Path:
        """The scores that `/pick-model update` stores."""
        return self.agent_dir / "opsx" / "snapshot.json"


def shipped(name: str) -> Path:
    """Find a folder that ships with opsx: inside the package, or at the root of a checkout."""
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parents[3] / name
