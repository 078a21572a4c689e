"""Keeps a running thread on plans: it waits for one, goes back to one, and says when it pays."""

from collections.abc import Generator

from opsx_host.picking import Pick, Picker, reset_time, select_all
from opsx_host.session import _autoselect, _routing
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effect, Effects, SetModel, ShowStatus, Wait
from opsx_render import Notice
from opsx_routing import ROLES

# omp answers from its cache of reports, so asking this often costs the provider nothing.
_RECHECK_SECONDS = 5
# A plan with no report can show an early reset only by answering a request.
_PROBE_SECONDS = 15 * 60


def settle_model(thread: Thread, model: str | None) -> Generator[Effect, None, str | None]:
    """Return the model on which a thread's next request leaves, or `None` while it must wait."""
    desk, model = thread.desk, model or ""
    waits = desk.settings.config.when_plans_run_out == "wait"
    healthy = desk.is_healthy_plan(model)
    between_turns = not thread.parent and (thread.may_return or not thread.running)
    may_move = between_turns or (waits and desk.provider_billing(model) == "plan")
    thread.may_return = False
    if healthy or not may_move or not desk.has_plan:
        yield from end_wait(thread)
        yield from _announce_overage(thread, model)
        return model
    picker = _routing.guarded_picker(desk)
    pick = own_pick(thread, picker, model)
    if pick and pick.model != model and _is_better(thread, pick, model):
        yield from _move(thread, picker, pick)
        model = pick.model
    if waits and (until := _waits_until(thread, picker, model, pick)):
        yield from wait(thread, until)
        return None
    yield from end_wait(thread)
    yield from _announce_overage(thread, model)
    return model


def wait(thread: Thread, until: float) -> Effects:
    """Hold a request, and show until when."""
    desk, now = thread.desk, thread.desk.process.clock()
    thread.waiting_since = thread.waiting_since or now
    thread.gate.close()
    time = reset_time(until)
    yield from desk.warn_once(Notice("picking.waiting", time=time), about=("waiting", time))
    yield from desk.show(
        ShowStatus("opsx-wait", desk.voice.say("picking.waiting_status", time=time))
    )
    yield Wait(min(max(until - now, 0.1), _RECHECK_SECONDS))


def end_wait(thread: Thread, event: object = None) -> Effects:
    """Take the time off the status line, once no thread waits."""
    if thread.waiting_since:
        thread.waiting_since = None
        if not any(other.waiting_since for other in thread.desk.process.threads.values()):
            yield from thread.desk.show(ShowStatus("opsx-wait", ""))


def is_due_a_probe(thread: Thread, model: str) -> bool:
    """Say whether to try a plan again that only its errors say is spent."""
    desk, since = thread.desk, thread.waiting_since
    waited = desk.process.clock() - since if since else 0
    return waited >= _PROBE_SECONDS and not desk.is_spent(model)


def own_pick(thread: Thread, picker: Picker, model: str) -> Pick | None:
    """Pick afresh for a thread whose model opsx chose. One that the user chose stays."""
    desk = thread.desk
    if thread.ours and thread.terms:
        return _routing.pick_for(thread, picker, thread.ours, thread.terms)
    if not thread.parent:
        return picker.role("default") if thread.is_on_its_pick(model) else None
    applied = desk.applied.roles if desk.applied else {}
    role = next((r for r in ROLES if (pick := applied.get(r)) and pick.model == model), None)
    return picker.role(role) if role else None


def _is_better(thread: Thread, pick: Pick, model: str) -> bool:
    """A thread leaves its model for a plan, or because a report says that it is spent."""
    desk = thread.desk
    if pick.candidate.billing == "plan":
        return desk.is_healthy_plan(pick.model) or desk.provider_billing(model) != "plan"
    return bool(desk.is_spent(model)) and not desk.has_overage(model)


def _move(thread: Thread, picker: Picker, pick: Pick) -> Effects:
    desk = thread.desk
    # The chain of runners-up is armed anew.
    thread.pick, thread.model, thread.running = pick, pick.model, False
    keeps_effort = not thread.parent and desk.process.facts.setup.effort_chosen
    yield SetModel(pick.model, None if keeps_effort else pick.effort)
    if not thread.parent:
        yield from desk.remember(moved_to=pick.model)
        yield from _autoselect.reapply(thread, picker, select_all(picker))


def _waits_until(thread: Thread, picker: Picker, model: str, pick: Pick | None) -> float | None:
    desk = thread.desk
    if desk.provider_billing(model) != "plan" or desk.is_healthy_plan(model):
        return None
    if is_due_a_probe(thread, model):
        return None
    return first_return(picker, model, pick)


def first_return(picker: Picker, model: str, pick: Pick | None) -> float | None:
    """Return when a thread's model is back, or before that another that it could take."""
    options = [model, *(pick.awaited if pick else ())]
    times = [picker.available.back_at(name) for name in options]
    return min(filter(None, times), default=None) if times[0] else None


def _announce_overage(thread: Thread, model: str) -> Effects:
    desk = thread.desk
    if desk.has_overage(model) and thread.seat not in desk.process.metered:
        yield from _autoselect.announce_move(
            thread, Notice("picking.overage", seat=thread.name, model=model)
        )
