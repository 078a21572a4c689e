"""The `/pick-model` command."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime

from opsx_catalog import CatalogError
from opsx_host import picking
from opsx_host.errors import UsageError, UserError
from opsx_host.picking import Picker
from opsx_host.session._autoselect import apply, show_quota
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, Fetch, Notify
from opsx_host.session.events import Command
from opsx_render import Action, Notice, choices_text, failure_text, why_text
from opsx_routing import ROLES, scope_words
from opsx_select import SelectorSyntaxError


def run(thread: Thread, command: Command) -> Effects:
    """Run a subcommand, or else take the text for a constraint."""
    word, *rest = command.text.split() or ["choices"]
    try:
        if word.lower() == "why":
            yield from _why(thread, " ".join(rest) or None)
        elif word.lower() not in _SUBCOMMANDS:
            picker = picking.constrain(thread.desk.picker().available, command.text)
            yield from _change(thread, command, picker, "switched")
        elif rest:
            raise UsageError("choices.extra_words", command=word.lower())
        else:
            yield from _SUBCOMMANDS[word.lower()](thread, command)
    except (SelectorSyntaxError, UserError) as error:
        desk = thread.desk
        failure = picking.failure(desk.voice, desk.picker(), error)
        yield Notify(failure_text(desk.voice, failure), "error")


def complete(thread: Thread, before: list[str], word: str) -> list[str]:
    """List what may stand for the word being typed."""
    picker = Picker(thread.desk.picker().available)
    if before == ["why"]:
        return sorted(filter(str.isprintable, picker.available.candidates))
    eligible = [c for c in picker.pool("default").reaching("selector") if c.model.isprintable()]
    names = sorted({c.provider for c in eligible})
    if "/" in word:
        names = sorted(c.model for c in eligible)
    elif word:
        names += sorted({c.id for c in eligible})
    if before:
        return [] if before[0] in (*_SUBCOMMANDS, "why") else [*names, "--china"]
    scope, colon, _ = word.partition(":")
    if colon and "/" not in scope:
        return [f"{scope}:{name}" for name in names]
    listed = word[: word.rfind(",") + 1]
    roles = [f"{listed}{role}:" for role in scope_words(picker.available.conditions.role_ids)]
    return [*_SUBCOMMANDS, "why", *names, *roles, "--china"]


def _choices(thread: Thread, command: Command) -> Effects:
    desk = thread.desk
    picker, host = desk.picker(), desk.process.facts.setup
    selection = picking.select_all(picker)
    if command.agents is None:
        yield from desk.warn(Notice("picking.no_agent_list"))
    applied = desk.applied.roles if desk.applied else {}
    written = [role for role in ROLES if applied.get(role) and role not in host.foreign_roles]
    agents = [
        picking.listed_agent(picker, agent, host.agent_pins, written)
        for agent in command.agents or ()
    ]
    for warning in selection.warnings:
        yield from desk.warn(warning)
    main = picking.model_seat(picker, "main", command.model)
    report = picking.overview(picker, selection, "choices", [main], agents)
    yield Notify(choices_text(desk.voice, report))


def _refresh(thread: Thread, command: Command) -> Effects:
    if command.fetched:
        thread.desk.outages.update(lambda known: known.only("spent", "passing"))
        yield from _change(thread, command, thread.desk.picker(), "refreshed")
    else:
        yield Fetch("usage")


def _reset(thread: Thread, command: Command) -> Effects:
    yield from _change(thread, command, Picker(thread.desk.picker().available), "reset")


def _update(thread: Thread, command: Command) -> Effects:
    desk = thread.desk
    if command.catalogue is None:
        yield Fetch("catalogue")
        return
    try:
        today = datetime.fromtimestamp(desk.process.clock(), UTC).date()
        desk.settings.update_scores(command.catalogue, today)
    except (CatalogError, OSError) as error:
        raise UserError("picking.update_failed", error=error) from error
    yield Notify(desk.voice.say("picking.updated", rows=len(command.catalogue)))


def _why(thread: Thread, model: str | None) -> Effects:
    contests = picking.explain(thread.desk.picker(), model)
    yield Notify(why_text(thread.desk.voice, contests, in_full=model is not None))


def _change(thread: Thread, command: Command, picker: Picker, action: Action) -> Effects:
    desk = thread.desk
    selection = picking.select_all(picker)
    yield from desk.remember(constraint=picker.constraint)
    thread.model = command.model
    # A selector that is scoped to other roles is no reason to undo the user's own /model.
    move_main = (
        action != "switched" or picker.in_scope("default") or thread.is_on_its_pick(command.model)
    )
    yield from apply(thread, picker, selection, move_main=move_main)
    yield from show_quota(desk, picker)
    for warning in selection.warnings:
        yield from desk.warn(warning)
    main = picking.model_seat(picker, "main", thread.model)
    yield Notify(choices_text(desk.voice, picking.overview(picker, selection, action, [main])))


_SUBCOMMANDS: Mapping[str, Callable[[Thread, Command], Effects]] = {
    "choices": _choices,
    "refresh": _refresh,
    "reset": _reset,
    "update": _update,
}
