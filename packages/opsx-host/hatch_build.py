"""Puts the repository's `agents/` and `skills/` inside the package."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ShipFolders(BuildHookInterface):
    """A static `force-include` cannot do this, because its `../..` is gone in an sdist."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add both folders. An editable install reads the checkout's, and an sdist has its own."""
        root = Path(self.root)
        if version == "editable" or (root / "PKG-INFO").exists():
            return
        package = "src/opsx_host" if self.target_name == "sdist" else "opsx_host"
        for name in ("agents", "skills"):
            build_data["force_include"][str(root.parents[1] / name)] = f"{package}/{name}"
