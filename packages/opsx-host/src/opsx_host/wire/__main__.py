"""Runs the sidecar until omp closes its input."""

import signal
import sys
import time

from opsx_host.session import Plugin
from opsx_host.wire import serve

# Ctrl-C reaches omp's whole process group, and omp still has its last events to send.
signal.signal(signal.SIGINT, signal.SIG_IGN)
replies = sys.stdout.buffer
# A stray print must not be taken for a reply.
sys.stdout = sys.stderr
serve(Plugin(time.time), sys.stdin.buffer, replies)
