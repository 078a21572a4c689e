"""Runs the sidecar until omp closes its input."""

import os
import signal
import sys
import threading
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path

from opsx_host.wire._quick_start import quick_imports

# On Windows, Ctrl-C reaches every process of the console, and omp has its last events to send.
signal.signal(signal.SIGINT, signal.SIG_IGN)
replies = sys.stdout.buffer
# A stray print must not be taken for a reply.
sys.stdout = sys.stderr

with quick_imports():
    from opsx_host.environment import fill_environment
    from opsx_host.ledger import open_steady, project_id

    fill_environment()
    # git can answer while the rest loads.
    threading.Thread(target=project_id, args=(Path.cwd(),), daemon=True).start()
    from opsx_host.session import Plugin
    from opsx_host.wire._loop import serve
    from opsx_render import load_messages
    from opsx_render.prompts import prompt

    load_messages("choices", "doctor", "picking", "workflow")
    prompt("orchestrator")
    # Loaded on demand elsewhere, but every start reads opsx.yml.
    import_module("opsx_config._yaml")
    import_module("encodings.utf_8_sig")

plugin = Plugin(time.time, lambda paths, tell: open_steady(paths, os.environ, tell))
with closing(plugin):
    serve(plugin, sys.stdin.buffer, replies)
