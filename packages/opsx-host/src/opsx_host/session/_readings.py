"""Stores the quota that omp reports, and warns of overage that no booked call explains."""

from opsx_host import workflow
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects


def on_usage(thread: Thread, event: object) -> Effects:
    """Record the usage reports, unless they are those that this process saw last."""
    desk, process = thread.desk, thread.desk.process
    reports = process.facts.usage
    if reports == process.recorded_usage:
        return
    process.recorded_usage = reports
    readings = workflow.readings_of(desk.workspace, reports)
    for opened in workflow.record_readings(desk.workspace, readings, thread.root.item):
        yield from desk.warn(opened.message)
