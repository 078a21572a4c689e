"""Runs one job, read as a line of JSON, for as long as standard input stays open.

It prints `{"running": COMMAND}` before each command, then `{"outcome": ...}` or `{"error": TEXT}`.
"""

import json
import os
import signal
import sys
import threading

import cattrs

from opsx_host.checks import Job, run_job
from opsx_host.errors import UserError
from opsx_render import Voice, language_of


def main() -> int:
    """Run the job. The exit status is 0 if there is an outcome, whatever its results."""
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        job = _read_job()
        threading.Thread(target=_stop_when_input_closes, daemon=True).start()
        outcome = run_job(job, lambda command: _send(running=command))
    except UserError as error:
        _send(error=Voice(language_of(os.environ)).tell(error.notice))
        return 1
    _send(outcome=cattrs.unstructure(outcome))
    return 0


def _read_job() -> Job:
    try:
        return cattrs.structure(json.loads(sys.stdin.buffer.readline()), Job)
    except (ValueError, TypeError, cattrs.BaseValidationError) as error:
        raise UserError("git.bad_job", reason=cattrs.transform_error(error)) from error


def _stop_when_input_closes() -> None:
    while os.read(sys.stdin.fileno(), 4096):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


def _send(**message: object) -> None:
    print(json.dumps(message), flush=True)


if __name__ == "__main__":
    sys.exit(main())
