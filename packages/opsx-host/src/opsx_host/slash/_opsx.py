"""`/opsx`: the terminal's commands, run on a session, and those that only a session has."""

from collections.abc import Sequence
from typing import get_args

import click

from opsx_catalog import UsageReport
from opsx_host import cli, install, workflow
from opsx_host.checks import Job, Outcome
from opsx_host.errors import UsageError
from opsx_host.ledger import Dimension
from opsx_host.session.effects import Fetch, Notify, RunChecks, Tell
from opsx_host.session.events import Command
from opsx_host.session.handlers import status_line
from opsx_host.session.handlers.active_change import activate
from opsx_host.session.state import AgentThread
from opsx_host.slash import _run
from opsx_render import Notice, checkup_text
from opsx_render.prompts import prompt, tagged

_SHARED = ("status", "cost", "quota", "budget", "attention", "check", "accept", "summary")


class _SessionConsole(cli.Console):
    """Gives a command the session's files, ledger and active change, and collects its output."""

    def __init__(self, thread: AgentThread, command: Command) -> None:
        main = thread.main
        self.thread, self.command = thread, command
        self.paths, self.settings, self.voice = main.paths, main.settings, main.voice
        self.workspace, self.clock, self.item = main.workspace, main.host.clock, thread.item
        self.lines: list[str] = []

    def echo(self, text: str, *, err: bool = False) -> None:
        self.lines.append(text)

    def run_checks(self, job: Job, name: str) -> Outcome | None:
        if self.command.fetched:
            return None if self.command.interrupted else self.thread.checks_outcome
        status = self.voice.say("verify.running", item=name, run="{}")
        self.thread.main.emit(RunChecks(job, status))
        return None

    def tell_model(self, text: str) -> None:
        self.thread.news[text] = text

    def usage_reports(self, problems: list[Notice | str]) -> Sequence[UsageReport]:
        return self.thread.main.host.facts.usage


@click.group(context_settings={"token_normalize_func": str.lower, "help_option_names": []})
def _opsx() -> None:
    pass


@_opsx.command()
@click.argument("name", required=False)
@click.pass_obj
def use(console: _SessionConsole, name: str | None) -> None:
    """Make a change the active one."""
    thread = console.thread
    if name and name.lower() == "none":
        activate(thread.main, None)
    elif name:
        activate(thread.main, console.workspace.require_change(name).name)
    console.say("workflow.using" if thread.change else "workflow.using_none", name=thread.change)


@_opsx.command()
@click.argument("name", required=False)
@click.pass_obj
def resume(console: _SessionConsole, name: str | None) -> None:
    """Begin a fresh session from a change's records."""
    main, workspace = console.thread.main, console.workspace
    if not name:
        raise UsageError("workflow.resume_which", known=workspace.names() or "-")
    change = workspace.require_change(name)
    if not console.command.fetched:
        main.emit(Fetch("session"))
        return
    activate(main, change.name)
    main.remember(pack=workspace.pack(change))
    records = workflow.resume_text(workspace, change)
    main.emit(Tell(tagged(f"{prompt('resuming', name=change.name)}\n\n{records}")))
    console.say("workflow.resumed", name=change.name)


@_opsx.command("run")
@click.argument("name", required=False)
@click.pass_obj
def run_change(console: _SessionConsole, name: str | None) -> None:
    """Take a change, by default the active one, to its end without the orchestrator."""
    name = name or console.thread.change
    if not name:
        raise UsageError("run.which", known=console.workspace.names() or "-")
    _run.run_change(console.thread, console.command, name)


@_opsx.command(hidden=True)
@click.argument("order")
@click.pass_obj
def dispatch(console: _SessionConsole, order: str) -> None:
    """Run one agent for `opsx run`."""
    _run.dispatch(console.thread, console.command, order)


@_opsx.command()
@click.pass_obj
def doctor(console: _SessionConsole) -> None:
    """Check the set-up, with this omp's models."""
    main = console.thread.main
    checks = [
        install.check_omp(main.host.facts.version),
        *install.check_models(main.picker()),
        *install.local_checks(main.settings, console.command.skills),
    ]
    console.echo(checkup_text(main.voice, checks))


for _name in _SHARED:
    _opsx.add_command(cli.main.commands[_name])


def run(thread: AgentThread, command: Command) -> None:
    """Run a subcommand."""
    console = _SessionConsole(thread, command)
    try:
        with _opsx.make_context("/opsx", command.text.split() or ["status"], obj=console) as call:
            _opsx.invoke(call)
    except click.UsageError:
        raise UsageError("workflow.usage") from None
    except click.exceptions.Exit:
        pass
    if console.lines:
        thread.main.emit(Notify("\n".join(console.lines)))
    status_line.redraw(thread)


def complete(thread: AgentThread, before: list[str], word: str) -> list[str]:
    """List what may stand for the word being typed."""
    workspace = thread.workspace
    match before:
        case []:
            return sorted(name for name, command in _opsx.commands.items() if not command.hidden)
        case ["use"]:
            return [*workspace.names(), "none"]
        case ["resume" | "run" | "check" | "accept" | "summary"] | [*_, "--change"]:
            return workspace.names()
        case [*_, "--by"]:
            return list(get_args(Dimension))
        case ["attention"]:
            return ["resolve"]
        case ["attention", "resolve"]:
            return [row.id for row in workflow.attention_items(workspace)]
        case [*_, "--usd" | "--tokens" | "--since" | "--until"]:
            return []
    command = _opsx.commands.get(before[0])
    names = [name for parameter in (command.params if command else ()) for name in parameter.opts]
    options = [name for name in names if name.startswith("--") and name not in ("--json", "--csv")]
    return ["set", "raise", *options] if before == ["budget"] else options
