"""Recognises the files that decide what a check does."""

import json
import re
import tomllib
from collections.abc import Collection
from functools import lru_cache

_CONFIG = re.compile(
    r"(?:^|/)(?:\.github/(?:workflows|actions)/|\.circleci/|\.config/nextest\.toml$|(?:"
    r"opsx\.yml|\.gitlab-ci\.yml|azure-pipelines\.yml|Jenkinsfile|\.pre-commit-config\.yaml"
    r"|(?:GNUm|[Mm])akefile|[Jj]ustfile|pyproject\.toml|package\.json"
    r"|conftest\.py|noxfile\.py|setup\.cfg|\.?(?:pytest|tox|mypy|ruff)\.(?:ini|toml)"
    r"|\.flake8|\.coveragerc|\.eslintignore|\.(?:eslintrc|mocharc|golangci)[.\w]*"
    r"|(?:jest|vitest|eslint|playwright)\.(?:config|setup|workspace)[.\w]*"
    r"|biome\.jsonc?|tsconfig\.json|\.?clippy\.toml"
    r")$)"
)
_PYTHON_TOOLS = (
    *("pytest", "coverage", "tox", "nox", "poe"),
    *("ruff", "mypy", "pyright", "pylint", "flake8", "black", "isort", "importlinter"),
)
_PACKAGE_KEYS = ("scripts", "jest", "mocha", "ava", "eslintConfig")
_WORD = re.compile(r"""[;&|(\n]|"[^"]*"|'[^']*'|[^\s;&|()]+""")
_BEFORE_PROGRAM = re.compile(
    r"[;&|(\n!.]|\w+=.*|(?:.*/)?(?:(?:ba|z|da)?sh|python[\d.]*|node|bun|tsx|ts-node|ruby|perl"
    r"|run|exec|env|source)"
)


def configures_checks(path: str, commands: Collection[str]) -> bool:
    """Say whether a file is a test or lint tool's settings, or a script that a command runs."""
    if _CONFIG.search(path):
        return True
    scripts = (script for command in commands for script in _scripts(command))
    return any(f"/{path}".endswith(f"/{script}") for script in scripts)


def changes_checks(path: str, before: str | None, after: str | None) -> bool:
    """Say whether such a file changed in a part that concerns checks."""
    name = path.rpartition("/")[2]
    return _relevant(name, before) != _relevant(name, after)


def _relevant(name: str, text: str | None) -> object:
    content = (text or "").removeprefix("\ufeff")
    try:
        if name == "pyproject.toml":
            tools = tomllib.loads(content).get("tool", {})
            return [tools.get(tool) for tool in _PYTHON_TOOLS]
        if name == "package.json":
            package = json.loads(content or "{}")
            return [package.get(key) for key in _PACKAGE_KEYS]
    except (ValueError, AttributeError, RecursionError):
        pass  # With no sections to tell apart, any change counts.
    return None if text is None else content.splitlines()


@lru_cache(maxsize=256)
def _scripts(command: str) -> tuple[str, ...]:
    """List the words that are run. In `mypy app.py`, the file is only read."""
    modules = re.findall(r"-m (\w+\.[\w.]+)", command)
    scripts = [module.replace(".", "/") + ".py" for module in modules]
    is_program = True
    for word in _WORD.findall(command):
        if word.startswith("-"):
            continue
        if is_program or word.endswith(".sh"):
            scripts.append(word.strip("\"'").removeprefix("./"))
        is_program = bool(_BEFORE_PROGRAM.fullmatch(word))
    return tuple(scripts)
