"""Where each ledger's spool is."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from opsx_host.ledger._address import Address, named_url
from opsx_host.ledger.port import LedgerError
from opsx_host.paths import Paths


def spool_files(paths: Paths, env: Mapping[str, str]) -> list[Path]:
    """List where this ledger's spool may be, best first. Each ledger has its own."""
    try:
        name = _digest(Address.read(url).name) if (url := named_url(env)) else "local"
    except LedgerError:
        name = "bad-url"
    return [folder / f"{name}.db" for folder in spool_folders(paths)]


def spool_folders(paths: Paths, *, make: bool = False) -> list[Path]:
    """List the folder beside the ledger, and a temporary one unless another user could write it."""
    folders = [paths.ledger.with_name("spool")]
    with suppress(OSError):
        spare = Path(tempfile.gettempdir(), f"opsx-spool-{_digest(str(paths.agent_dir))}")
        if make:
            spare.mkdir(0o700, exist_ok=True)
        found = spare.lstat()
        if os.name == "nt" or (found.st_uid == os.getuid() and not found.st_mode & 0o022):
            folders.append(spare)
    return folders


def other_spools(paths: Paths, env: Mapping[str, str]) -> list[Path]:
    """List the spools of ledgers that this machine used under another `OPSX_LEDGER_URL`."""
    ours = spool_files(paths, env)[0].name
    return [f for folder in spool_folders(paths) for f in folder.glob("*.db") if f.name != ours]


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
