"""What a main session checks and mends when it starts, and tidies when it ends."""

from opsx_host import install
from opsx_host.ledger import has_long_log
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, Log
from opsx_host.session.events import End, Launched
from opsx_render import Notice


def on_launched(thread: Thread, event: Launched) -> Effects:
    """Report a broken OpenSpec set-up with its fix, and bring our copied files up to date."""
    desk = thread.desk
    if desk.workspace.project:
        for check in install.check_openspec(desk.paths.cwd, event.skills):
            if check.status == "fail":
                problem = Notice("workflow.setup_problem", finding=check.finding, fix=check.fix)
                yield from desk.warn(problem)
    if install.refresh_plugin(desk.paths, desk.voice):
        yield from desk.warn(Notice("workflow.plugin_refreshed"))
    if files := install.refresh_agents(desk.paths.cwd):
        yield Log(desk.voice.say("workflow.agents_refreshed", files=files))
    # The first question connects to the ledger, for which the first prompt would otherwise wait.
    desk.workspace.store.balance(thread.item)


def check_sources(thread: Thread, event: object) -> Effects:
    """Say once that a selection had to do without quota or speeds."""
    desk = thread.desk
    if desk.process.facts.usage_late:
        yield from desk.warn_once(Notice("picking.usage_late"))
    for path in desk.process.damaged:
        yield from desk.warn_once(Notice("picking.speeds_damaged", path=path))


def on_end(thread: Thread, event: End) -> Effects:
    """Close the ledger after the last session, if its log has grown long.

    omp kills the sidecar on exit, and only closing empties the log. That waits for the disk, so a
    short log is left as it is.
    """
    process = thread.desk.process
    if len(process.threads) == 1 and has_long_log(thread.desk.paths.ledger):
        process.close()
    yield from ()
