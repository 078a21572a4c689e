"""Installs the pinned npm tools of `tests/toolchain/` into `.tools/`.

Only the standard library is used, because the noxfile imports this module too.
"""

import fcntl
import functools
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MANIFESTS = ROOT / "tests" / "toolchain"
TOOLS = ROOT / ".tools"

BASE_VERSION = "18.2.3"
OMP_VERSIONS = (BASE_VERSION, "18.3.4")
RUNTIME = ("bun", "openspec", *(f"omp-{version}" for version in OMP_VERSIONS))

_AGENT = "@oh-my-pi/pi-coding-agent"
_NATIVES = "@oh-my-pi/pi-natives"
_ARM = platform.machine().lower() in ("arm64", "aarch64")
# omp and Bun spell the same processor differently in their package names.
_PLATFORM = {
    "{os}": sys.platform,
    "{arch}": "arm64" if _ARM else "x64",
    "{machine}": "aarch64" if _ARM else "x64",
}


class InstallError(RuntimeError):
    """npm is missing, or could not install a tool."""


def install(*tools: str) -> None:
    """Install each named tool unless it is up to date. Safe from several processes at once."""
    for tool in tools:
        if is_installed(tool):
            continue
        TOOLS.mkdir(exist_ok=True)
        with (TOOLS / f"{tool}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not is_installed(tool):
                _install(tool)


def is_installed(tool: str) -> bool:
    """Whether the tool was installed to the end, from the manifest as it is now."""
    stamp = _stamp(tool)
    return stamp.exists() and stamp.read_text().startswith(_fingerprint(tool))


def install_kind(version: str) -> str:
    """`plain` for an ordinary install of this omp, `grafted` for its bundle on older packages."""
    return _stamp(f"omp-{version}").read_text().split()[-1]


def bun() -> Path:
    """The Bun executable."""
    return _modules("bun") / _for_platform("@oven/bun-{os}-{machine}") / "bin" / "bun"


@functools.cache
def node() -> Path:
    """Node's own executable. A version manager's shim would not work from a scratch home."""
    return Path(subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip())


def omp_package(version: str) -> Path:
    """The folder of omp's main package."""
    return _modules(f"omp-{version}") / _AGENT


def omp_catalogue(version: str = BASE_VERSION) -> Path:
    """The `models.json` of omp's catalogue package."""
    return _modules(f"omp-{version}") / "@oh-my-pi" / "pi-catalog" / "src" / "models.json"


def executable(tool: str, name: str) -> Path:
    """A command that one of the tool's packages provides."""
    return _modules(tool) / ".bin" / name


def _modules(tool: str) -> Path:
    return TOOLS / tool / "node_modules"


def _stamp(tool: str) -> Path:
    return TOOLS / tool / "installed"


def _for_platform(text: str) -> str:
    for placeholder, value in _PLATFORM.items():
        text = text.replace(placeholder, value)
    return text


def _manifest(tool: str) -> str:
    return _for_platform((MANIFESTS / tool / "package.json").read_text())


def _fingerprint(tool: str) -> str:
    return hashlib.sha256(_manifest(tool).encode()).hexdigest()


def _install(tool: str) -> None:
    print(f"Installing {tool} into {TOOLS}", file=sys.stderr, flush=True)
    folder = TOOLS / tool
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "package.json").write_text(_manifest(tool))
    is_omp = tool.startswith("omp-")
    # omp's optional packages are gigabytes of speech and embedding runtimes.
    flags = ["--omit=optional"] if is_omp else []
    kind = "plain"
    try:
        _npm(folder, "install", "--ignore-scripts", "--no-package-lock", *flags)
    except InstallError as error:
        unpublished = re.search(r"\b(ETARGET|E404|E403)\b", str(error))
        if not (is_omp and unpublished) or tool == f"omp-{BASE_VERSION}":
            raise
        print(f"{tool}: dependencies unavailable, grafting on {BASE_VERSION}", file=sys.stderr)
        _graft(tool.removeprefix("omp-"))
        kind = "grafted"
    _stamp(tool).write_text(f"{_fingerprint(tool)} {kind}\n")


def _npm(folder: Path, *args: str) -> str:
    if not shutil.which("npm"):
        raise InstallError("npm is not on PATH: install Node.js 20.19 or later")
    command = ["npm", *args, "--no-audit", "--no-fund"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InstallError(f"`npm {args[0]}` failed in {folder}:\n{done.stderr}")
    return done.stdout


def _graft(version: str) -> None:
    """Run a release's own bundle on the base version's packages.

    The bundle holds all of omp's TypeScript, so only the native addon is really older.
    """
    install(f"omp-{BASE_VERSION}")
    folder, modules = TOOLS / f"omp-{version}", _modules(f"omp-{version}")
    shutil.rmtree(modules, ignore_errors=True)
    shutil.copytree(_modules(f"omp-{BASE_VERSION}"), modules, symlinks=True, copy_function=os.link)
    archive = folder / _npm(folder, "pack", f"{_AGENT}@{version}").split()[-1]
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    archive.unlink()
    shutil.rmtree(omp_package(version))
    (folder / "package").rename(omp_package(version))

    index = modules / _NATIVES / "native" / "index.js"
    source = index.read_text()
    bundle = (omp_package(version) / "dist" / "cli.js").read_text()
    for name in sorted(_native_imports(bundle)):
        if not re.search(rf"\bexport \w+ {name}\b", source):
            source += f'export function {name}() {{ throw new Error("no native {name}"); }}\n'
    index.unlink()  # a hard link: writing through it would change the base version too
    index.write_text(source)


def _native_imports(bundle: str) -> set[str]:
    clauses = re.findall(rf'import\s*\{{([^}}]*)\}}\s*from\s*"{_NATIVES}"', bundle)
    return {item.split()[0] for clause in clauses for item in clause.split(",") if item.strip()}
