"""Books every use of a model, and watches each thread's cache."""

from opsx_host import workflow
from opsx_host.ledger import Cost
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Effects, Fetch
from opsx_host.session.events import Prefixes, Use, Used
from opsx_render import Notice
from opsx_render.costs import money
from opsx_routing import cache
from opsx_routing.budget import nano


def on_used(thread: Thread, event: Used) -> Effects:
    """Store the uses. The reply is the bridge's acknowledgement."""
    desk = thread.desk
    for use in event.uses:
        watch = _watched(thread, use)
        cost = _cost(thread, use, watch.lost if watch else 0)
        if not desk.bench.store.append([cost]):
            continue
        thread.gate.count(cost)
        if watch:
            thread.cache = watch
            if watch.alert:
                yield Fetch("prefixes")
        if cost.value is None and cost.billing != "plan":
            notice = Notice("workflow.unpriced", model=f"{use.provider}/{use.model}")
            if thread.gate.caps_money:
                yield from desk.warn_once(notice)


def on_prefixes(thread: Thread, event: Prefixes) -> Effects:
    """Open a cache alert that names what moved."""
    watch, cause = thread.cache, cache.cause(event.before, event.after)
    notice = Notice(
        "workflow.cache_alert",
        item=thread.item.name,
        agent=thread.name,
        misses=watch.misses,
        model=watch.last and watch.last.model,
        lost=money(watch.lost_in_run),
        cause=Notice(f"workflow.moved_{cause}"),
    )
    about = f"{watch.last and watch.last.model} {cause}"
    opened = workflow.raise_attention(
        thread.desk.bench, thread.item, "cache", about, lambda _: notice
    )
    yield from thread.desk.warn_once(notice, about=opened.id)


def _watched(thread: Thread, use: Use) -> cache.Watch | None:
    if use.source != "turn":
        return None
    name = f"{use.provider}/{use.model}"
    turn = cache.Turn(
        model=name,
        started=use.at,
        input=use.input,
        cache_read=use.cache_read,
        cache_write=use.cache_write,
        long_lived=use.long_lived,
    )
    models = thread.desk.process.models
    row = next((m for m in models if m.id == use.model and m.provider == use.provider), None)
    return thread.cache.saw(turn, row.prices if row else None)


def _cost(thread: Thread, use: Use, lost: int) -> Cost:
    return Cost(
        id=use.id,
        at=use.at,
        item=thread.item,
        thread=thread.id,
        agent="advisor" if use.source == "advisor" else thread.name,
        kind=thread.kind if use.source == "turn" else "",
        account=use.account,
        source=use.source,
        provider=use.provider,
        model=use.model,
        billing=thread.desk.billing(use.provider),
        value=nano(use.usd) if use.usd > 0 else None,
        input=use.input,
        output=use.output,
        cache_read=use.cache_read,
        cache_write=use.cache_write,
        lost=lost,
    )
