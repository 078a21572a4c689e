"""Mid-turn failover. omp does the switching; opsx tells it where to go and learns from errors.

Chains are keyed by model and written into the failing session's own settings. A `default` chain
would be inherited by subagents and take a critic down, and so would the main session's chain for a
critic on the same model, had the critic not one of its own. A main session's chain exists only
during a turn, because omp's model hub saves to disk whatever chains it finds.
"""

from collections.abc import Sequence

from opsx_host.picking import Option
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, Override
from opsx_host.session.events import Idle, Request, Response
from opsx_render import Notice
from opsx_routing import CRITICS, ROLES

_CHAINS = "retry.fallbackChains"


def on_request(thread: Thread, event: Request) -> Effects:
    """Arm the chain when a turn begins, and announce a move along it."""
    previous, was_running = thread.model, thread.running
    thread.model, thread.running = event.model, True
    if not was_running:
        yield from _arm(thread)
    elif event.model != previous:
        candidate = thread.desk.picker().market.candidates.get(event.model or "")
        if thread.failed and candidate:
            metered = "_metered" if candidate.billing == "payg" else ""
            yield from thread.desk.warn(
                Notice(
                    f"picking.failed_over{metered}",
                    seat=thread.name,
                    old=previous,
                    model=event.model,
                )
            )


def on_response(thread: Thread, event: Response) -> Effects:
    """Learn what is reachable."""
    process = thread.desk.process
    thread.failed = event.error is not None
    if event.error is None:
        process.outages = process.outages.answered(event.model)
    else:
        process.outages = process.outages.failed(
            event.model, event.status, event.error, process.clock()
        )
    yield from ()


def on_idle(thread: Thread, event: Idle) -> Effects:
    """Take the chain away again."""
    thread.running = False
    if not thread.parent:
        yield Override(_CHAINS, {})


def _arm(thread: Thread) -> Effects:
    options = _options(thread)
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
    if not pick or thread.model not in {option.model for option in (pick, *pick.fallbacks)}:
        return ()
    if thread.parent:
        return (pick, *pick.fallbacks)
    picker = desk.picker()
    fresh = picker.role("default")
    current = picker.market.candidates.get(thread.model or "")
    if not (fresh and current):
        return ()
    others = [option for option in (fresh, *fresh.fallbacks) if option.model != thread.model]
    return (Option(current, None), *others)
