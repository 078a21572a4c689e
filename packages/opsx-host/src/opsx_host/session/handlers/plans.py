"""Keeps a running thread on plans: it waits for one, goes back to one, and says when it pays."""

from opsx_host import workflow
from opsx_host.picking import Pick, Picker, reset_time, select_all
from opsx_host.session.effects import SetModel, ShowStatus, Wait
from opsx_host.session.handlers.selection import announce_move, reapply
from opsx_host.session.state import AgentThread
from opsx_render import Notice

# omp answers from its cache of reports, so asking this often costs the provider nothing.
_RECHECK_SECONDS = 5
# A plan with no report can show an early reset only by answering a request.
_PROBE_SECONDS = 15 * 60


def settle_model(thread: AgentThread, model: str | None) -> str | None:
    """Return the model on which a thread's next request leaves, or `None` while it must wait."""
    main, models, model = thread.main, thread.main.models, model or ""
    waits = main.config.when_plans_run_out == "wait"
    between_turns = not thread.parent and (thread.may_return or not thread.running)
    may_move = between_turns or ((waits or bool(main.memory.unattended)) and models.is_plan(model))
    thread.may_return = False
    if may_move and models.has_plan and not models.is_healthy_plan(model):
        picker = main.picker(guarded=True)
        pick = own_pick(thread, picker, model)
        if pick and pick.model != model and _is_better(thread, pick, model):
            _move(thread, picker, pick)
            model = pick.model
        # An unattended run that may pay, and has nothing to pay for, still leaves the reserve.
        is_reserved = bool(main.memory.unattended) and not models.has_overage(model)
        is_spent = models.is_plan(model) and models.is_out_of_quota(model)
        must_wait = is_spent and (waits or is_reserved) and not is_due_a_probe(thread, model)
        if must_wait and (until := first_return(picker, model, pick)):
            wait(thread, until)
            return None
    end_wait(thread)
    if models.has_overage(model) and thread.seat not in main.host.metered:
        announce_move(thread, Notice("picking.overage", seat=thread.name, model=model))
    return model


def wait(thread: AgentThread, until: float) -> None:
    """Hold a request, and show until when."""
    main, now, time = thread.main, thread.main.host.clock(), reset_time(until)
    thread.waiting_since = thread.waiting_since or now
    thread.budget.gate.release()
    main.warn_once(Notice("picking.waiting", time=time))
    main.show(ShowStatus("opsx-wait", main.voice.say("picking.waiting_status", time=time)))
    if main.memory.unattended:
        main.show(ShowStatus("opsx-until", str(until)))
    main.emit(Wait(min(max(until - now, 0.1), _RECHECK_SECONDS)))


def end_wait(thread: AgentThread, event: object = None) -> None:
    """Take the time off the status line, once no thread waits."""
    if thread.waiting_since:
        thread.waiting_since = None
        if not any(other.waiting_since for other in thread.threads.values()):
            thread.main.show(ShowStatus("opsx-wait", ""))
            thread.main.show(ShowStatus("opsx-until", ""))


def is_due_a_probe(thread: AgentThread, model: str) -> bool:
    """Say whether to try a plan again that only its errors say is spent."""
    now = thread.main.host.clock()
    waited = now - (thread.waiting_since or now)
    return waited >= _PROBE_SECONDS and not thread.main.models.is_spent(model)


def own_pick(thread: AgentThread, picker: Picker, model: str) -> Pick | None:
    """Pick afresh for a thread whose model opsx chose. One that the user chose stays."""
    if thread.ours and thread.run:
        return workflow.pick_for(thread.workspace, picker, thread.ours, thread.run.terms)
    if not thread.parent:
        return picker.role("default") if thread.is_on_its_pick(model) else None
    role = thread.main.applied and thread.main.applied.role_of(model)
    return picker.role(role) if role else None


def first_return(picker: Picker, model: str, pick: Pick | None) -> float | None:
    """Return when a thread's model is back, or before that another that it could take."""
    own = picker.available.back_at(model)
    others = map(picker.available.back_at, pick.awaited if pick else ())
    return min([own, *filter(None, others)]) if own else None


def _is_better(thread: AgentThread, pick: Pick, model: str) -> bool:
    """A thread leaves its model for a plan, or because a report says that it is spent."""
    models = thread.main.models
    if pick.candidate.billing == "plan":
        return models.is_healthy_plan(pick.model) or not models.is_plan(model)
    return bool(models.is_spent(model)) and not models.has_overage(model)


def _move(thread: AgentThread, picker: Picker, pick: Pick) -> None:
    main = thread.main
    # A thread that is not running gets its chain of runners-up anew.
    thread.pick, thread.model, thread.running = pick, pick.model, False
    keeps_effort = not thread.parent and main.host.facts.setup.effort_chosen
    main.emit(SetModel(pick.model, None if keeps_effort else pick.effort))
    if not thread.parent:
        main.remember(moved_to=pick.model)
        reapply(thread, picker, select_all(picker))
