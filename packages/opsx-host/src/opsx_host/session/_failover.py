"""Mid-turn failover. omp does the switching; opsx tells it where to go and learns from errors.

Chains are keyed by model and written into the failing session's own settings. A `default` chain
would be inherited by subagents and take a critic down, and so would the main session's chain for a
critic on the same model, had the critic not one of its own. A main session's chain exists only
during a turn, because omp's model hub saves to disk whatever chains it finds.
"""

from collections.abc import Sequence

from opsx_host.picking import Option
from opsx_host.session import _autoselect, _plans, _routing
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, Override, Retry
from opsx_host.session.events import Idle, Recheck, Response
from opsx_render import Notice
from opsx_routing import CRITICS, ROLES
from opsx_routing.failures import lesson

_CHAINS = "retry.fallbackChains"


def on_allowed(thread: Thread, model: str | None) -> Effects:
    """Arm the chain when a turn begins, and announce a move along it."""
    previous, was_running = thread.model, thread.running
    thread.model, thread.running = model, True
    if not was_running:
        yield from _arm(thread, _options(thread))
    elif model != previous and thread.failed and thread.desk.rated(model or ""):
        if not thread.parent and thread.is_on_its_pick(previous):
            yield from thread.desk.remember(moved_to=model)
        move = {"seat": thread.name, "old": previous, "model": model}
        if thread.desk.is_spent(model or "") and not thread.desk.has_overage(model or ""):
            # This one will be refused too, and the move after it is the one to tell.
            return
        if thread.desk.billing(model or "") == "payg":
            notice = Notice("picking.failed_over_metered", **move)
            yield from _autoselect.announce_move(thread, notice)
        else:
            yield from thread.desk.warn(Notice("picking.failed_over", **move))


def on_response(thread: Thread, event: Response) -> Effects:
    """Learn what is reachable, and tell the user of a refusal that will last."""
    desk, now = thread.desk, thread.desk.process.clock()
    thread.failed = event.error is not None
    if event.error is None:
        desk.outages.update(lambda known: known.answered(event.model))
        return
    error = (event.status, event.error, event.flags, event.retry_after)
    learnt, before = lesson(*error), desk.outages.read().of(event.model, now)
    desk.outages.update(
        lambda known: known.failed(event.model, *error[:2], now, event.flags, event.retry_after)
    )
    if not learnt or learnt.kind in ("passing", "spent") or (before and before.kind == learnt.kind):
        return
    name = event.model.partition("/")[0] if learnt.whole_provider else event.model
    yield from desk.warn(Notice(f"picking.learnt_{learnt.kind}", name=name))


def on_recheck(thread: Thread, event: Recheck) -> Effects:
    """Say what becomes of a request that a plan has refused, while the user would rather wait.

    It is held until the plan is back, and then sent again. If another plan can take it, omp gets
    the error, and fails over.
    """
    desk, picker = thread.desk, _routing.guarded_picker(thread.desk)
    outage = desk.outages.read().of(event.model, desk.process.clock())
    out_of_quota = desk.is_spent(event.model) or (outage and outage.kind in ("spent", "no_money"))
    if desk.provider_billing(event.model) != "plan" or not (out_of_quota or thread.waiting_since):
        return
    pick = _plans.own_pick(thread, picker, event.model)
    until = _plans.first_return(picker, event.model, pick)
    if not until or _plans.is_due_a_probe(thread, event.model):
        yield Retry()
    elif pick and desk.is_healthy_plan(pick.model):
        thread.pick = pick
        failing = Option(picker.available.candidates[event.model], None)
        yield from _arm(thread, (failing, pick, *pick.fallbacks))
    else:
        yield from _plans.wait(thread, until)
        return
    yield from _plans.end_wait(thread)


def on_idle(thread: Thread, event: Idle) -> Effects:
    """Take the chain away again."""
    thread.running = False
    if not thread.parent:
        yield Override(_CHAINS, {})


def _arm(thread: Thread, options: Sequence[Option]) -> Effects:
    theirs = thread.desk.process.facts.setup.chain_keys
    chains = {
        option.model: [later.spec for later in options[place + 1 :]]
        for place, option in enumerate(options)
        if thread.agent in CRITICS
        or not {"default", option.model, f"{option.candidate.provider}/*"} & set(theirs)
    }
    if chains:
        yield Override(_CHAINS, chains)


def _options(thread: Thread) -> Sequence[Option]:
    """The thread's model and its runners-up. A model that the user chose has none."""
    desk, pick = thread.desk, thread.pick
    if thread.parent and not pick and desk.applied:
        picks = (desk.applied.roles[role] for role in ROLES)
        pick = next((p for p in picks if p and p.model == thread.model), None)
    if thread.parent:
        return pick.options if pick and pick.offers(thread.model) else ()
    if not thread.is_on_its_pick(thread.model):
        return ()
    picker = desk.picker()
    fresh = picker.role("default")
    current = picker.available.candidates.get(thread.model or "")
    if not (fresh and current):
        return ()
    return (Option(current, None), *(it for it in fresh.options if it.model != thread.model))
