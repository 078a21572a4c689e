"""Runs the sidecar until omp closes its input."""

import gc
import os
import signal
import sys
import threading
import time
from contextlib import closing
from pathlib import Path


def main() -> None:
    """Load the plugin, and answer the bridge's requests."""
    # On Windows, Ctrl-C reaches every process of the console, and omp has its last events to send.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = sys.stdout.buffer
    # A stray print must not be taken for a reply.
    sys.stdout = sys.stderr

    # What the imports create lives as long as the process, so the collector need not examine it.
    gc.disable()
    from opsx_host.environment import fill_environment
    from opsx_host.ledger import BufferedStore, project_id

    fill_environment()
    # The project's id comes from git and is cached, so it is looked up while the rest loads.
    threading.Thread(target=project_id, args=(Path.cwd(),), daemon=True).start()
    from opsx_host.session import Plugin
    from opsx_host.slash import COMMANDS
    from opsx_host.wire._loop import serve

    gc.freeze()
    gc.enable()

    plugin = Plugin(time.time, lambda paths, tell: BufferedStore(paths, os.environ, tell), COMMANDS)
    with closing(plugin):
        serve(plugin, sys.stdin.buffer, replies)


if __name__ == "__main__":
    main()
