"""The `/pick-model` command."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime

from opsx_catalog import CatalogError
from opsx_host import picking
from opsx_host.errors import UsageError, UserError
from opsx_host.picking import Picker
from opsx_host.session.effects import Fetch, Notify
from opsx_host.session.events import Command
from opsx_host.session.handlers.selection import apply, show_quota
from opsx_host.session.state import AgentThread
from opsx_render import Action, Notice, choices_text, failure_text
from opsx_routing import ROLES, scope_words
from opsx_select import SelectorSyntaxError


def run(thread: AgentThread, command: Command) -> None:
    """Run a subcommand, or else take the text for a constraint."""
    word, *rest = command.text.split() or ["choices"]
    thread.main.learn()
    try:
        if word.lower() == "why":
            _why(thread, " ".join(rest) or None)
        elif word.lower() not in _SUBCOMMANDS:
            picker = picking.constrain(thread.main.picker().available, command.text)
            _change(thread, command, picker, "switched")
        elif rest:
            raise UsageError("choices.extra_words", command=word.lower())
        else:
            _SUBCOMMANDS[word.lower()](thread, command)
    except (SelectorSyntaxError, UserError) as error:
        main = thread.main
        failure = picking.failure(main.voice, main.picker(), error)
        main.emit(Notify(failure_text(main.voice, failure), "error"))


def complete(thread: AgentThread, before: list[str], word: str) -> list[str]:
    """List what may stand for the word being typed."""
    picker = Picker(thread.main.picker().available)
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


def _choices(thread: AgentThread, command: Command) -> None:
    main = thread.main
    picker, omp = main.picker(), main.host.facts.setup
    selection = picking.select_all(picker)
    if command.agents is None:
        main.warn(Notice("picking.no_agent_list"))
    applied = main.applied.roles if main.applied else {}
    written = [role for role in ROLES if applied.get(role) and role not in omp.foreign_roles]
    agents = [
        picking.listed_agent(picker, agent, omp.agent_pins, written)
        for agent in command.agents or ()
    ]
    for warning in selection.warnings:
        main.warn(warning)
    own = picking.model_seat(picker, "main", command.model)
    report = picking.overview(picker, selection, "choices", [own], agents)
    main.emit(Notify(choices_text(main.voice, report)))


def _refresh(thread: AgentThread, command: Command) -> None:
    if command.fetched:
        thread.main.outages.update(lambda known: known.only("spent", "passing"))
        _change(thread, command, thread.main.picker(), "refreshed")
    else:
        thread.main.emit(Fetch("usage"))


def _reset(thread: AgentThread, command: Command) -> None:
    _change(thread, command, Picker(thread.main.picker().available), "reset")


def _update(thread: AgentThread, command: Command) -> None:
    main = thread.main
    if command.catalogue is None:
        thread.main.emit(Fetch("catalogue"))
        return
    try:
        today = datetime.fromtimestamp(main.host.clock(), UTC).date()
        main.settings.update_scores(command.catalogue, today)
    except (CatalogError, OSError) as error:
        raise UserError("picking.update_failed", error=error) from error
    main.say("picking.updated", rows=len(command.catalogue))


def _why(thread: AgentThread, model: str | None) -> None:
    main = thread.main
    main.emit(Notify(picking.explanation_text(main.voice, main.picker(), model)))


def _change(thread: AgentThread, command: Command, picker: Picker, action: Action) -> None:
    main = thread.main
    selection = picking.select_all(picker)
    main.remember(constraint=picker.constraint)
    thread.model = command.model
    # A selector that is scoped to other roles is no reason to undo the user's own /model.
    move_main = (
        action != "switched" or picker.in_scope("default") or thread.is_on_its_pick(command.model)
    )
    apply(thread, picker, selection, move_main=move_main)
    show_quota(main, picker)
    for warning in selection.warnings:
        main.warn(warning)
    own = picking.model_seat(picker, "main", thread.model)
    main.emit(Notify(choices_text(main.voice, picking.overview(picker, selection, action, [own]))))


_SUBCOMMANDS: Mapping[str, Callable[[AgentThread, Command], None]] = {
    "choices": _choices,
    "refresh": _refresh,
    "reset": _reset,
    "update": _update,
}
