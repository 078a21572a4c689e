"""Access to the data files that ship with the package."""

import tomllib
from pathlib import Path
from typing import Any

DATA_DIR = Path(__file__).with_name("data")


def read_table(name: str) -> dict[str, Any]:
    """Parse one TOML file, for the module that turns it into typed constants."""
    return tomllib.loads((DATA_DIR / f"{name}.toml").read_text(encoding="utf-8"))
