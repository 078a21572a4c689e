"""What a main session checks and mends when it starts, and tidies when it ends."""

from opsx_host import install
from opsx_host.ledger import has_long_log
from opsx_host.session.effects import Log
from opsx_host.session.events import End, Launched, Start
from opsx_host.session.state import AgentThread
from opsx_render import Notice

_LONG_TOKENS = 50_000


def on_start(thread: AgentThread, event: Start) -> None:
    """A long session's cache has gone cold by now, so name the cheaper way to go on."""
    change = thread.main.memory.change
    reopened = not thread.parent and event.reason != "restart" and event.tokens >= _LONG_TOKENS
    if reopened and thread.workspace.change(change):
        thread.main.say("workflow.resume_hint", name=change)


def on_launched(thread: AgentThread, event: Launched) -> None:
    """Report a broken OpenSpec set-up with its fix, and bring our copied files up to date."""
    main = thread.main
    if main.workspace.project:
        for check in install.check_openspec(main.paths.cwd, event.skills):
            if check.status == "fail":
                main.warn(Notice("workflow.setup_problem", finding=check.finding, fix=check.fix))
    if install.refresh_plugin(main.paths, main.voice):
        main.warn(Notice("workflow.plugin_refreshed"))
    if files := install.refresh_agents(main.paths.cwd):
        main.emit(Log(main.voice.say("workflow.agents_refreshed", files=files)))
    # The first question connects to the ledger, for which the first prompt would otherwise wait.
    main.workspace.store.balance(thread.item)


def on_end(thread: AgentThread, event: End) -> None:
    """Close the ledger after the last session, if its log has grown long.

    omp kills the sidecar on exit, and only closing empties the log. That waits for the disk, so a
    short log is left as it is.
    """
    main = thread.main
    main.host.guard.forget(thread.id)
    if len(thread.threads) == 1 and has_long_log(main.paths.ledger):
        main.host.close()
