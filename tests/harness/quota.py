"""Usage reports in omp's shape, and the feed that hands them to omp."""

import contextlib
import json
import shutil
import sqlite3
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Report = Mapping[str, Any]


def limit(
    used: float, *, window: str = "5h", resets_in: float = 3600, **scope: Any
) -> dict[str, Any]:
    """A quota window with this share used. `scope` narrows it, as in `modelId=` or `tier=`."""
    return {
        "id": ":".join([window, *map(str, scope.values())]),
        "label": window,
        "status": "exhausted" if used >= 1 else "ok",
        "scope": {"windowId": window, **scope},
        "window": {"id": window, "label": window, "resetsAt": int((time.time() + resets_in) * 1e3)},
        "amount": {"unit": "percent", "used": used * 100, "limit": 100, "usedFraction": used},
    }


def report(*limits: Mapping[str, Any]) -> Report:
    """One account's report."""
    return {"limits": list(limits)}


class QuotaFeed:
    """Writes the file that `quota_feed.ts` reads on each fetch."""

    def __init__(self, agent_dir: Path) -> None:
        self._agent_dir = agent_dir
        self._feeds: dict[str, dict[str, Any]] = {}

    def set(
        self, provider: str, reports: Sequence[Report], keys: Mapping[str, str], *, hang: bool
    ) -> None:
        """Replace a provider's reports. Every provider in `keys` gets a feed, empty at first."""
        self._feeds[provider] = {"reports": list(reports), "hang": hang}
        feeds = {
            name: {"key": key, **self._feeds.get(name, {"reports": [], "hang": False})}
            for name, key in keys.items()
        }
        folder = self._agent_dir / "extensions" / "quota-feed"
        if not folder.exists():
            folder.mkdir(parents=True)
            shutil.copy(Path(__file__).with_name("quota_feed.ts"), folder / "index.ts")
        draft = folder / "feeds.draft"
        draft.write_text(json.dumps(feeds))
        draft.replace(folder / "feeds.json")
        self._forget_cached_reports()

    def _forget_cached_reports(self) -> None:
        # omp keeps reports for five minutes, in its database rather than in memory.
        database = self._agent_dir / "agent.db"
        if database.exists():
            with (
                contextlib.closing(sqlite3.connect(database, timeout=30)) as connection,
                connection,
            ):
                connection.execute("DELETE FROM cache WHERE key LIKE 'usage_cache:%'")
