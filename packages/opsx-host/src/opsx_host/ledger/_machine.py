"""What this machine is called in a ledger that it may share with others."""

import hashlib
import os
import platform
from contextlib import suppress

from opsx_host.files import replace
from opsx_host.paths import Paths


def machine_id(paths: Paths) -> str:
    """Name the holder of an agent folder's logins, by a random id that is kept beside the ledger.

    A host's name would not do: it can change with the network, and containers share theirs.
    """
    file = paths.ledger.with_name("machine-id")
    if not os.path.lexists(file):
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            # The file of a quicker process stays.
            replace(file, [f"{os.urandom(16).hex()}\n".encode()], overwrite=False)
    seed = b""
    with suppress(OSError):
        seed = file.read_bytes().strip()
    seed = seed or os.fsencode(f"{platform.node()}:{paths.agent_dir}")
    return hashlib.sha256(seed).hexdigest()[:12]
