"""Finds an OpenSpec store: a registered folder that holds the changes of other projects."""

import json
import os
import sys
from pathlib import Path

from opsx_host.files import real
from opsx_host.openspec._schema import config_path, mapping, setting, user_data
from opsx_host.paths import STORE_IDENTITY


def store_root(name: str) -> Path | None:
    """Find a store, if it is registered, says that it is that store, and has a config."""
    registry = real(user_data() / "openspec" / "stores" / "registry.yaml")
    stores = mapping(registry.parent, registry).get("stores")
    match stores.get(name) if isinstance(stores, dict) else None:
        case {"backend": {"local_path": str(path)}} if "\0" not in path:
            root = real(Path(path))
            if setting(root, root / STORE_IDENTITY, "id") == name and config_path(root):
                return root
    return None


def global_settings() -> dict[str, object]:
    """Read OpenSpec's own settings for this user. An unreadable file counts as empty."""
    folder = Path.home() / ".config"
    if sys.platform == "win32":
        folder = Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming")
    path = Path(os.environ.get("XDG_CONFIG_HOME") or folder, "openspec", "config.json")
    try:
        settings = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}
