"""Proposes checks from the build files at the top of a project. It runs nothing."""

import json
import re
from pathlib import Path

_PYTHON_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "requirements*.txt")
_PYTHON_TESTS = ("pytest.ini", "conftest.py", "test_*.py", "test*/**/test_*.py", "test*/*_test.py")
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_NODE_SCRIPTS = ("test", "lint", "typecheck", "type-check")
# npm's placeholder, and scripts that never end or that rewrite files.
_UNFIT_SCRIPT = re.compile(r"no test specified|--(?:watch(?:All)?|fix|write)(?![\w=-])")


def propose_checks(root: Path) -> list[str]:
    """List commands. A Makefile usually wraps the others, so it counts only without them."""
    commands = [*_python(root), *_node(root)]
    if (root / "Cargo.toml").is_file():
        workspace = "[workspace]" in _text(root, "Cargo.toml")
        commands.append("cargo test --workspace" if workspace else "cargo test")
    if (root / "go.mod").is_file():
        commands += ["go vet ./...", "go test ./..."]
    return commands or _make(root)


def _python(root: Path) -> list[str]:
    settings = _text(root, *_PYTHON_FILES)
    has_tests = any(any(root.glob(pattern)) for pattern in _PYTHON_TESTS)
    if "pytest" not in settings and not has_tests:
        return []
    if (root / "uv.lock").is_file() or "[tool.uv" in settings:
        return ["uv run pytest -q"]
    if (root / "poetry.lock").is_file() or "[tool.poetry" in settings:
        return ["poetry run pytest -q"]
    if (root / ".venv/bin/pytest").is_file():
        return [".venv/bin/pytest -q"]
    return ["pytest -q"]


def _node(root: Path) -> list[str]:
    try:
        package = json.loads(_text(root, "package.json"))
        scripts = dict(package["scripts"])
    except (ValueError, KeyError, TypeError):
        return []
    manager = str(package.get("packageManager")).partition("@")[0]
    if manager not in ("npm", *_NODE_LOCKS.values()):
        locked = (name for lock, name in _NODE_LOCKS.items() if (root / lock).is_file())
        manager = next(locked, "npm")
    commands = []
    for name in _NODE_SCRIPTS:
        script = str(scripts.get(name) or "")
        if script and not _UNFIT_SCRIPT.search(script):
            # This one watches for changes unless it takes itself to be in CI.
            prefix = "CI=true " if "react-scripts test" in script else ""
            commands.append(f"{prefix}{manager} run {name}")
    return commands


def _make(root: Path) -> list[str]:
    rules = _text(root, "GNUmakefile", "[Mm]akefile")
    targets = re.findall(r"^(test|check|lint) *:(?!:?=)", rules, re.MULTILINE)
    return [f"make {target}" for target in dict.fromkeys(targets)]


def _text(root: Path, *patterns: str) -> str:
    files = (path for pattern in patterns for path in root.glob(pattern) if path.is_file())
    return "\n".join(path.read_text("utf-8-sig", errors="replace") for path in files)
