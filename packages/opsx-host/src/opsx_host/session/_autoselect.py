"""Writes a selection into omp: at the start of a session, and when a command asks."""

from opsx_host.picking import (
    Picker,
    Selection,
    metered_notice,
    metered_seats,
    project_loosenings,
    select_all,
    usage_rows,
)
from opsx_host.session import _routing
from opsx_host.session._desk import Desk
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, Log, Notify, Override, SetModel, SetRoles, ShowWidget
from opsx_host.session.events import Facts, Idle, Start
from opsx_render import Notice, decision_line, quota_lines


def on_start(thread: Thread, event: Start) -> Effects:
    """Report on the configuration and, unless it says not to, apply the selection."""
    if thread.parent:
        return
    desk, host = thread.desk, thread.desk.process.facts.setup
    config = desk.settings.config
    picker = desk.picker()
    if event.reason == "restart":
        if config.autoselect_on_start:
            desk.applied = select_all(picker)
            _routing.seat(desk, desk.applied.seats)
            pick = desk.applied.roles["default"]
            thread.pick = pick if pick and pick.model == event.model else None
        return
    yield from _problems(desk, picker)
    ceilings = config.concurrency_ceiling_by_provider
    yield Override(
        "providers.maxInFlightRequests",
        {name: most for name, most in ceilings.items() if name not in host.request_limits},
    )
    if config.autoselect_on_start:
        resumed = event.has_history or event.reason in ("resume", "fork")
        chosen = host.model_chosen or "default" in host.foreign_roles
        selection = select_all(picker)
        yield from apply(thread, picker, selection, move_main=not (resumed or chosen))
        for warning in selection.warnings:
            yield from desk.warn_once(warning)
    yield from show_quota(desk, picker)


def on_idle(thread: Thread, event: Idle) -> Effects:
    """Keep the quota widget current."""
    if event.watched and not thread.parent:
        yield from show_quota(thread.desk, thread.desk.picker())


def apply(thread: Thread, picker: Picker, selection: Selection, *, move_main: bool) -> Effects:
    """Write the roles, and perhaps put the main session on the `default` pick."""
    desk = thread.desk
    before = desk.applied.seats if desk.applied else {}
    desk.applied = selection
    _routing.seat(desk, selection.seats)
    yield SetRoles({role: pick.model for role, pick in selection.roles.items() if pick})
    if move_main and (main := selection.roles["default"]):
        thread.pick, thread.model = main, main.model
        yield from desk.remember(moved_to=None if main.candidate.billing == "plan" else main.model)
        yield SetModel(main.model, None if desk.process.facts.setup.effort_chosen else main.effort)
    for seat, pick in selection.seats.items():
        if seat not in before or before[seat].model != pick.model:
            yield Log(decision_line(seat, pick.model, pick.reason))
    yield from announce_billing(thread, picker, selection)


def reapply(thread: Thread, picker: Picker, selection: Selection) -> Effects:
    """Bring the roles up to date for a dispatch, if opsx writes them. No thread changes model."""
    desk, root = thread.desk, thread.root
    if not desk.applied:
        yield from announce_billing(root, picker, selection)
        return
    for role, pick in selection.roles.items():
        old = desk.applied.roles[role]
        if pick and (not old or (old.model, old.causes) != (pick.model, pick.causes)):
            _routing.record(root, root.item, f"@{role}", pick)
    yield from apply(root, picker, selection, move_main=False)


def announce_billing(main: Thread, picker: Picker, selection: Selection) -> Effects:
    """Say which seats enter or leave metered billing. Without any plan, that is no news."""
    desk, seats, before = main.desk, selection.seats, main.desk.process.metered
    metered = set(metered_seats(picker, seats))
    if notice := metered_notice(picker, {s: pick for s, pick in seats.items() if s not in before}):
        yield from desk.warn(notice)
    pays = desk.billing(main.model or "") == "payg"
    if pays and main.is_on_its_pick(main.model) and "@default" not in metered:
        # It goes back before its next request, and the return is told then.
        metered |= before
    desk.process.metered = frozenset(metered)
    if left := [seat for seat in seats if seat in before and seat not in metered]:
        key = "still_metered" if pays and "@default" in left else "off_metered"
        yield Notify(desk.voice.say(f"picking.{key}", seats=left, model=main.model), "warning")


def announce_move(thread: Thread, notice: Notice) -> Effects:
    """Say that a running thread has begun to pay. That speaks for every seat that now would."""
    process, picker = thread.desk.process, thread.desk.picker()
    if thread.seat not in process.metered:
        yield from thread.desk.warn(notice)
        process.metered |= {thread.seat, *metered_seats(picker, select_all(picker).seats)}


def on_facts(thread: Thread, event: Facts) -> Effects:
    """Let usage reports end the outage of a plan that has reset early."""
    desk = thread.desk
    if desk.outages.read().known:
        desk.outages.update(lambda known: known.reported(desk.is_spent))
    yield from ()


def show_quota(desk: Desk, picker: Picker) -> Effects:
    """Draw the quota widget."""
    lines = quota_lines(desk.voice, usage_rows(picker, desk.settings.language))
    yield from desk.show(ShowWidget("opsx-quota", tuple(lines)))


def _problems(desk: Desk, picker: Picker) -> Effects:
    if diagnostics := desk.settings.loaded.diagnostics:
        yield Notify(
            "\n".join([desk.voice.say("picking.config"), *map(str, diagnostics)]), "warning"
        )
    if loosenings := project_loosenings(picker):
        yield from desk.warn_once(Notice("doctor.loosened", changes=loosenings))
    if desk.settings.snapshot_problem:
        yield from desk.warn(desk.settings.snapshot_problem)
