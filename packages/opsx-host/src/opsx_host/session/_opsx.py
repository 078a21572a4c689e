"""The `/opsx` command."""

import getopt
from collections.abc import Callable, Mapping
from datetime import date
from typing import get_args

import attrs

from opsx_host import install, workflow
from opsx_host.errors import UsageError, UserError
from opsx_host.ledger import Dimension, Scope
from opsx_host.reports import cost_report, parse_period
from opsx_host.session import _focus, _screen
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, Fetch, Notify, Tell
from opsx_host.session.events import Command
from opsx_render import checkup_text, status
from opsx_render.costs import cost_text
from opsx_render.prompts import prompt, tagged
from opsx_render.quota import quota_text

_OPTIONS: Mapping[str, list[str]] = {
    "cost": ["by=", "change=", "since=", "until=", "all"],
    "budget": ["change=", "usd=", "tokens="],
}


@attrs.frozen
class _Call:
    words: list[str]
    options: dict[str, str]
    command: Command


def run(thread: Thread, command: Command) -> Effects:
    """Run a subcommand."""
    name, *rest = command.text.split() or ["status"]
    try:
        options, words = getopt.gnu_getopt(rest, "", _OPTIONS.get(name.lower(), []))
        subcommand, most_words = _SUBCOMMANDS[name.lower()]
    except (getopt.GetoptError, KeyError):
        raise UsageError("workflow.usage") from None
    if len(words) > most_words:
        raise UsageError("workflow.usage")
    yield from subcommand(thread, _Call(words, dict(options), command))
    yield from _screen.redraw(thread)


def complete(thread: Thread, before: list[str], word: str) -> list[str]:
    """List what may stand for the word being typed."""
    workspace = thread.desk.workspace
    match before:
        case []:
            return list(_SUBCOMMANDS)
        case ["use"]:
            return [*workspace.names(), "none"]
        case ["resume"] | [*_, "--change"]:
            return workspace.names()
        case [*_, "--by"]:
            return list(get_args(Dimension))
        case ["attention"]:
            return ["resolve"]
        case ["attention", "resolve"]:
            return [row.id for row in workflow.attention_items(workspace)]
        case [*_, "--usd" | "--tokens" | "--since" | "--until"]:
            return []
    actions = ["set", "raise"] if before == ["budget"] else []
    return [*actions, *(f"--{option.rstrip('=')}" for option in _OPTIONS.get(before[0], ()))]


def _status(thread: Thread, call: _Call) -> Effects:
    desk = thread.desk
    changes = workflow.project_status(desk.workspace)
    if desk.workspace.project:
        yield Notify(status.status_text(desk.voice, changes, thread.change))
    else:
        yield Notify(desk.voice.say("workflow.no_project"))


def _use(thread: Thread, call: _Call) -> Effects:
    desk = thread.desk
    for word in call.words:
        name = None if word.lower() == "none" else desk.workspace.require_change(word).name
        yield from _focus.activate(thread, name)
    key = "workflow.using" if thread.change else "workflow.using_none"
    yield Notify(desk.voice.say(key, name=thread.change))


def _cost(thread: Thread, call: _Call) -> Effects:
    workspace, options = thread.desk.workspace, call.options
    by = options.get("--by", call.words[0] if call.words else "change").lower()
    dimension = next((known for known in get_args(Dimension) if known == by), None)
    if not dimension:
        raise UsageError("workflow.bad_dimension", text=by, known=get_args(Dimension))
    today = date.fromtimestamp(workspace.clock())
    since, until = parse_period(options.get("--since"), options.get("--until"), today)
    scope = Scope(
        project=None if "--all" in options else workspace.project_id,
        item=options.get("--change"),
        since=since,
        until=until,
    )
    yield Notify(
        cost_text(
            thread.desk.voice,
            cost_report(workspace.store, workflow.named_scope(workspace, scope), dimension),
        )
    )


def _quota(thread: Thread, call: _Call) -> Effects:
    desk, workspace = thread.desk, thread.desk.workspace
    reported = workflow.readings_of(workspace, desk.process.facts.usage)
    providers = workflow.quota_report(workspace, reported or workflow.last_readings(workspace))
    if not providers:
        raise UserError("quota.nothing")
    yield Notify(quota_text(desk.voice, providers, workspace.clock(), stored=not reported))


def _budget(thread: Thread, call: _Call) -> Effects:
    desk, options = thread.desk, call.options
    action, *amount = [word.lower() for word in call.words] or [""]
    usd, tokens = options.get("--usd", amount[0] if amount else None), options.get("--tokens")
    if action not in ("", "set", "raise") or (not action and (usd or tokens)):
        raise UsageError("workflow.stray_amount")
    # `--tokens 500 000` must not become a cap of no dollars.
    if amount and options.keys() & {"--usd", "--tokens"}:
        raise UsageError("workflow.usage")
    name = options.get("--change")
    item = (
        workflow.known_item(desk.workspace, name)
        if name not in (None, thread.item.name, thread.change)
        else thread.item
    )
    was = workflow.budget_row(desk.workspace, item)
    row = (
        workflow.move_cap(desk.workspace, item, usd, tokens, adding=action == "raise")
        if action
        else was
    )
    lines = [status.budget_text(desk.voice, [row])]
    if was.state in ("paused", "reserve") and row.state in ("open", "warning"):
        lines.append(desk.voice.say("workflow.go_on"))
    yield Notify("\n".join(lines))


def _attention(thread: Thread, call: _Call) -> Effects:
    desk = thread.desk
    match call.words:
        case []:
            yield Notify(
                status.attention_text(desk.voice, workflow.attention_items(desk.workspace))
            )
        case ["resolve", id]:
            row = workflow.resolve_attention(desk.workspace, id)
            thread.news[id] = prompt("resolved", message=row.message)
            yield Notify(desk.voice.say("workflow.resolved", id=row.id))
        case _:
            raise UsageError("workflow.usage")


def _resume(thread: Thread, call: _Call) -> Effects:
    desk, workspace = thread.desk, thread.desk.workspace
    if not call.words:
        raise UsageError("workflow.resume_which", known=workspace.names() or "-")
    change = workspace.require_change(call.words[0])
    if not call.command.fetched:
        yield Fetch("session")
        return
    yield from _focus.activate(thread, change.name)
    yield from desk.remember(pack=workspace.pack(change))
    text = f"{prompt('resuming', name=change.name)}\n\n{workflow.resume_text(workspace, change)}"
    yield Tell(tagged(text))
    yield Notify(desk.voice.say("workflow.resumed", name=change.name))


def _doctor(thread: Thread, call: _Call) -> Effects:
    desk = thread.desk
    checks = [
        install.check_omp(desk.process.facts.version),
        *install.check_models(desk.picker()),
        *install.local_checks(desk.settings, call.command.skills),
    ]
    yield Notify(checkup_text(desk.voice, checks))


#: Each subcommand, and the most words that it takes.
_SUBCOMMANDS: Mapping[str, tuple[Callable[[Thread, _Call], Effects], int]] = {
    "status": (_status, 0),
    "use": (_use, 1),
    "cost": (_cost, 1),
    "quota": (_quota, 0),
    "budget": (_budget, 2),
    "attention": (_attention, 2),
    "resume": (_resume, 1),
    "doctor": (_doctor, 0),
}
