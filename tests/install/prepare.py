"""Fetches pip and every third-party wheel into `.tools/python/`, so the tests install offline."""

import fcntl
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / ".tools" / "python"


def fetch(requirements: list[str], pins: list[str]) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    seed = ["uv", "venv", "--quiet", "--no-project", "--seed", "--python", sys.executable, FOLDER]
    subprocess.run(seed, check=True)
    (FOLDER / "pins.txt").write_text("\n".join(pins))
    download = [FOLDER / "bin" / "pip", "download", "--quiet", "--only-binary=:all:"]
    subprocess.run(
        [*download, "-c", "pins.txt", "-d", "wheels", *requirements], cwd=FOLDER, check=True
    )
    # A version manager's shim would not work from a scratch home, so ask uv where it really is.
    where = ["uv", "run", "--no-project", "printenv", "UV"]
    (FOLDER / "bin" / "uv").symlink_to(subprocess.check_output(where, text=True).strip())


def main() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    requirements = project["project"]["dependencies"] + project["build-system"]["requires"]
    pins = project["tool"]["uv"]["constraint-dependencies"]
    stamp, wanted = FOLDER / "installed", repr((sys.version, requirements, pins))
    with FOLDER.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (
            (FOLDER / "bin" / "uv").exists() and stamp.exists() and stamp.read_text() == wanted
        ):
            fetch(requirements, pins)
            stamp.write_text(wanted)


if __name__ == "__main__":
    main()
