"""A thread that talks to the ledger, so that whoever waits for it can stop waiting."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

Result = TypeVar("Result")


class Courier:
    """Runs jobs in order, and `idle` whenever none came for `pause` seconds.

    The thread is a daemon, unlike an executor's: a server that hangs must not delay the exit.
    """

    def __init__(self, idle: Callable[[], None], pause: float) -> None:
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._jobs = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, args=(idle, pause), daemon=True)
        self._thread.start()

    def run(self, job: Callable[[], Result], seconds: float) -> Result:
        """Return a job's result. After `TimeoutError`, a job that has begun still goes on."""
        future: Future[Result] = Future()
        self._jobs.put((job, future))
        try:
            return future.result(seconds)
        finally:
            future.cancel()

    def stop(self, last: Callable[[], None], seconds: float) -> None:
        """End the thread after one last job, waiting no longer than this for it."""
        self._jobs.put((last, Future()))
        self._jobs.put(None)
        self._thread.join(seconds)

    def _work(self, idle: Callable[[], None], pause: float) -> None:
        while True:
            try:
                order = self._jobs.get(timeout=pause)
            except queue.Empty:
                order = idle, Future()
            if order is None:
                return
            job, future = order
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)
