"""Mid-turn failover. omp does the switching; opsx tells it where to go and learns from errors.

Chains are keyed by model and written into the failing session's own settings. A `default` chain
would be inherited by subagents and take a critic down, and so would the main session's chain for a
critic on the same model, had the critic not one of its own. A main session's chain exists only
during a turn, because omp's model hub saves to disk whatever chains it finds.
"""

from collections.abc import Sequence

from opsx_host.picking import Option
from opsx_host.session.effects import Override, Retry
from opsx_host.session.events import Facts, Idle, Recheck, Response
from opsx_host.session.handlers import plans
from opsx_host.session.handlers.selection import announce_move
from opsx_host.session.state import AgentThread
from opsx_host.workflow import Trouble
from opsx_render import Notice
from opsx_routing import CRITICS
from opsx_routing.failures import lesson

_CHAINS = "retry.fallbackChains"


def note_model(thread: AgentThread, model: str) -> None:
    """Set the chain when a turn begins, and announce a move along it."""
    main, models = thread.main, thread.main.models
    previous, was_running = thread.model, thread.running
    thread.model, thread.running = model, True
    if not was_running:
        _set_chain(thread, _options(thread))
        return
    if model == previous or not thread.failed or model not in models.rated:
        return
    if not thread.parent and thread.is_on_its_pick(previous):
        main.remember(moved_to=model)
    if models.is_spent(model) and not models.has_overage(model):
        # This one will be refused too, and the move after it is the one to tell.
        return
    move = {"seat": thread.name, "old": previous, "model": model}
    if models.billing(model) == "payg":
        announce_move(thread, Notice("picking.failed_over_metered", **move))
    else:
        main.warn(Notice("picking.failed_over", **move))


def on_response(thread: AgentThread, event: Response) -> None:
    """Learn what is reachable, and tell the user of a refusal that will last."""
    main, now = thread.main, thread.main.host.clock()
    model, status, text = event.model, event.status, event.error
    thread.failed = text is not None
    if text is None:
        main.outages.update(lambda known: known.answered(model))
        return
    before = main.outages.read().of(model, now)
    main.outages.update(
        lambda known: known.failed(model, status, text, now, event.flags, event.retry_after)
    )
    learnt = lesson(status, text, event.flags, event.retry_after)
    message = main.voice.say("run.model_failed", model=model, error=text[:200])
    if learnt and learnt.kind == "spent":
        main.note_trouble(Trouble("waiting", message, now + learnt.seconds))
    else:
        main.note_trouble(Trouble("failed", message))
    if not learnt or learnt.kind in ("passing", "spent") or (before and before.kind == learnt.kind):
        return
    name = model.partition("/")[0] if learnt.whole_provider else model
    main.warn(Notice(f"picking.learnt_{learnt.kind}", name=name))


def on_facts(thread: AgentThread, event: Facts) -> None:
    """Let usage reports end the outage of a plan that has reset early."""
    main = thread.main
    if main.outages.read().known:
        main.outages.update(lambda known: known.reported(main.models.is_spent))


def on_recheck(thread: AgentThread, event: Recheck) -> None:
    """Say what becomes of a request that a plan has refused, while the user would rather wait.

    It is held until the plan is back, and then sent again. If another plan can take it, omp gets
    the error, and fails over.
    """
    main, models, model = thread.main, thread.main.models, event.model
    if not models.is_plan(model) or not (models.is_out_of_quota(model) or thread.waiting_since):
        return
    picker = main.picker(guarded=True)
    pick = plans.own_pick(thread, picker, model)
    until = plans.first_return(picker, model, pick)
    if not until or plans.is_due_a_probe(thread, model):
        main.emit(Retry())
    elif pick and models.is_healthy_plan(pick.model):
        thread.pick = pick
        _set_chain(thread, (Option(models.candidates[model], None), *pick.options))
    else:
        plans.wait(thread, until)
        return
    plans.end_wait(thread)


def on_idle(thread: AgentThread, event: Idle) -> None:
    """Take the chain away again."""
    thread.running = False
    if not thread.parent:
        thread.main.emit(Override(_CHAINS, {}))


def _set_chain(thread: AgentThread, options: Sequence[Option]) -> None:
    users = set(thread.main.host.facts.setup.chain_keys)
    chains = {}
    for place, option in enumerate(options):
        has_own = users & {"default", option.model, f"{option.candidate.provider}/*"}
        if thread.name in CRITICS or not has_own:
            chains[option.model] = [later.spec for later in options[place + 1 :]]
    if chains:
        thread.main.emit(Override(_CHAINS, chains))


def _options(thread: AgentThread) -> Sequence[Option]:
    """List the thread's model and its runners-up. A model that the user chose has none."""
    main, pick = thread.main, thread.pick
    if thread.parent:
        if not pick and main.applied and (role := main.applied.role_of(thread.model)):
            pick = main.applied.roles[role]
        return pick.options if pick and pick.offers(thread.model) else ()
    if not thread.is_on_its_pick(thread.model):
        return ()
    picker = main.picker()
    fresh, current = picker.role("default"), picker.available.candidates.get(thread.model or "")
    if not (fresh and current):
        return ()
    return (Option(current, None), *(it for it in fresh.options if it.model != thread.model))
