"""Writes a selection into omp: at the start of a session, at a dispatch, and on a command."""

from opsx_host import picking, workflow
from opsx_host.picking import Picker, Selection, metered_seats, select_all
from opsx_host.session.effects import Log, Notify, Override, SetModel, SetRoles, ShowWidget
from opsx_host.session.events import Start
from opsx_host.session.state import AgentThread, MainSession
from opsx_render import Notice, decision_line, quota_lines


def on_start(thread: AgentThread, event: Start) -> None:
    """Report on the configuration and, unless it says not to, apply the selection."""
    if thread.parent:
        return
    main, omp = thread.main, thread.main.host.facts.setup
    picker = main.picker()
    if event.reason == "restart":
        if main.config.autoselect_on_start:
            main.applied = select_all(picker)
            main.note_picks(main.applied.seats)
            pick = main.applied.roles["default"]
            thread.pick = pick if pick and pick.model == event.model else None
        return
    _warn_of_settings(main, picker)
    ceilings = main.config.concurrency_ceiling_by_provider
    ours = {name: most for name, most in ceilings.items() if name not in omp.request_limits}
    main.emit(Override("providers.maxInFlightRequests", ours))
    if main.config.autoselect_on_start:
        resumed = event.has_history or event.reason in ("resume", "fork")
        chosen = omp.model_chosen or "default" in omp.foreign_roles
        selection = select_all(picker)
        apply(thread, picker, selection, move_main=not (resumed or chosen))
        for warning in selection.warnings:
            main.warn_once(warning)
    show_quota(main, picker)
    warn_of_sources(main)


def apply(thread: AgentThread, picker: Picker, selection: Selection, *, move_main: bool) -> None:
    """Write the roles, and perhaps put the main session on the `default` pick."""
    main = thread.main
    before = main.applied.seats if main.applied else {}
    main.applied = selection
    main.note_picks(selection.seats)
    main.emit(SetRoles({role: pick.model for role, pick in selection.roles.items() if pick}))
    if move_main and (own := selection.roles["default"]):
        thread.pick, thread.model = own, own.model
        main.remember(moved_to=None if own.candidate.billing == "plan" else own.model)
        main.emit(SetModel(own.model, None if main.host.facts.setup.effort_chosen else own.effort))
    for seat, pick in selection.seats.items():
        if seat not in before or before[seat].model != pick.model:
            main.emit(Log(decision_line(seat, pick.model, pick.reason)))
    _announce_billing(thread, picker, selection)


def reapply(thread: AgentThread, picker: Picker, selection: Selection) -> None:
    """Bring the roles up to date for a dispatch, if opsx writes them. No thread changes model."""
    main, root = thread.main, thread.root
    if not main.applied:
        _announce_billing(root, picker, selection)
        return
    for role, pick in selection.roles.items():
        old = main.applied.roles[role]
        if pick and (not old or (old.model, old.causes) != (pick.model, pick.causes)):
            workflow.record_routing(main.workspace, root.item, root.id, f"@{role}", pick)
    apply(root, picker, selection, move_main=False)


def announce_move(thread: AgentThread, notice: Notice) -> None:
    """Say that a running thread has begun to pay. That speaks for every seat that now would."""
    host, picker = thread.main.host, thread.main.picker()
    if thread.seat not in host.metered:
        thread.main.warn(notice)
        host.metered |= {thread.seat, *metered_seats(picker, select_all(picker).seats)}


def show_quota(main: MainSession, picker: Picker) -> None:
    """Draw the quota widget."""
    lines = quota_lines(main.voice, picking.usage_rows(picker, main.settings.language))
    main.show(ShowWidget("opsx-quota", tuple(lines)))


def warn_of_sources(main: MainSession) -> None:
    """Say once that a selection had to do without quota or speeds."""
    if main.host.facts.usage_late:
        main.warn_once(Notice("picking.usage_late"))
    for path, reader in main.host.speeds.items():
        if reader.damaged:
            main.warn_once(Notice("picking.speeds_damaged", path=path))


def _announce_billing(root: AgentThread, picker: Picker, selection: Selection) -> None:
    """Say which seats enter or leave metered billing. Without any plan, that is no news."""
    main, seats, before = root.main, selection.seats, root.main.host.metered
    metered = set(metered_seats(picker, seats))
    unannounced = {seat: pick for seat, pick in seats.items() if seat not in before}
    if notice := picking.metered_notice(picker, unannounced):
        main.warn(notice)
    pays = main.models.billing(root.model or "") == "payg"
    if pays and root.is_on_its_pick(root.model) and "@default" not in metered:
        # It goes back before its next request, and the return is told then.
        metered |= before
    main.host.metered = frozenset(metered)
    if left := [seat for seat in seats if seat in before and seat not in metered]:
        key = "still_metered" if pays and "@default" in left else "off_metered"
        main.emit(Notify(main.voice.say(f"picking.{key}", seats=left, model=root.model), "warning"))


def _warn_of_settings(main: MainSession, picker: Picker) -> None:
    voice, settings = main.voice, main.settings
    if problems := [picking.diagnostic_text(voice, it) for it in settings.loaded.diagnostics]:
        main.emit(Notify("\n".join([voice.say("picking.config"), *problems]), "warning"))
    if loosenings := picking.project_loosenings(picker):
        main.warn_once(Notice("doctor.loosened", changes=loosenings))
    if settings.snapshot_problem:
        main.warn(settings.snapshot_problem)
