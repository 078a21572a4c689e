"""Books every use of a model, and watches each thread's cache."""

import logging
from contextlib import suppress

from opsx_host import workflow
from opsx_host.ledger import Cost, Event, LedgerError, Scope, Unreported, WorkItem
from opsx_host.session._thread import Thread
from opsx_host.session.effects import Booked, Effects, Fetch
from opsx_host.session.events import Prefixes, Use, Used
from opsx_render import Notice
from opsx_render.costs import money
from opsx_routing import cache
from opsx_routing.budget import nano


def on_used(thread: Thread, event: Used) -> Effects:
    """Store the uses, and acknowledge each. One that fails is sent again, and costs no other."""
    booked = []
    for use in event.uses:
        try:
            yield from _book(thread, use)
        except Exception:
            logging.getLogger(__name__).exception("while booking a use")
        else:
            booked.append(use.id)
    yield Booked(tuple(booked))


def _book(thread: Thread, use: Use) -> Effects:
    desk, watch = thread.desk, _watched(thread, use)
    cost = _cost(thread, use, watch.lost if watch else 0)
    events: list[Event] = [cost]
    if not use.reported:
        where = {"provider": use.provider, "model": use.model, "agent": cost.agent}
        id = f"unreported:{use.id}"
        events.append(Unreported(id=id, at=use.at, item=cost.item, thread=thread.id, **where))
    if not desk.workspace.store.append(events):
        return
    if cost.item == thread.item:
        thread.gate.count(cost)
    if watch:
        thread.cache = watch
        if watch.alert:
            yield Fetch("prefixes")
    if use.reported and cost.value is None and cost.billing != "plan" and thread.gate.caps_money:
        yield from desk.warn_once(Notice("workflow.unpriced", model=f"{use.provider}/{use.model}"))


def on_prefixes(thread: Thread, event: Prefixes) -> Effects:
    """Open a cache alert that names what moved."""
    watch, cause = thread.cache, cache.cause(event.before, event.after)
    notice = Notice(
        "workflow.cache_alert" if watch.lost_in_run else "workflow.cache_alert_unpriced",
        item=thread.item.name,
        agent=thread.name,
        misses=watch.misses,
        model=watch.last and watch.last.model,
        lost=money(watch.lost_in_run),
        cause=Notice(f"workflow.moved_{cause}"),
    )
    about = f"{watch.last and watch.last.model} {cause}"
    opened = workflow.raise_attention(
        thread.desk.workspace, thread.item, "cache", about, lambda _: notice
    )
    yield from thread.desk.warn_once(notice, about=opened.id)


def _watched(thread: Thread, use: Use) -> cache.Watch | None:
    if use.source != "turn" or not use.reported:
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
    desk, prices = thread.desk, None
    rated = desk.rated(name)
    if rated:
        prices = rated.prices if desk.provider_billing(name) == "plan" else rated.model.prices
    # A stand-in price is no evidence of a cache.
    has_cache = bool(rated and rated.model.prices.cache_read > 0) or _reads_cache(thread, turn)
    return thread.cache.saw(turn, prices, has_cache=has_cache)


def _reads_cache(thread: Thread, turn: cache.Turn) -> bool:
    """Say whether a model has ever reported a cache read. The ledger is asked once for each."""
    known = thread.desk.process.cache_readers
    if turn.cache_read:
        known[turn.model] = True
    elif turn.model not in known:
        known[turn.model] = False
        with suppress(LedgerError):
            spend = thread.desk.workspace.store.totals(Scope(), ["model"]).get((turn.model,))
            known[turn.model] = bool(spend and spend.cache_read)
    return known[turn.model]


def _cost(thread: Thread, use: Use, lost: int) -> Cost:
    desk, billing = thread.desk, thread.desk.billing(f"{use.provider}/{use.model}")
    on_plan = desk.provider_billing(use.provider) == "plan"
    usd = _stand_in_price(thread, use) if on_plan and use.usd <= 0 else use.usd
    return Cost(
        id=use.id,
        at=use.at,
        item=WorkItem(desk.workspace.project_id, use.item) if use.item else thread.item,
        thread=thread.id,
        agent=thread.name if use.source == "turn" else use.source,
        kind=thread.kind if use.source == "turn" else "",
        account=use.account,
        source=use.source,
        provider=use.provider,
        model=use.model,
        billing=billing,
        value=nano(usd) if usd > 0 else None,
        input=use.input,
        output=use.output,
        cache_read=use.cache_read,
        cache_write=use.cache_write,
        lost=lost,
        machine=desk.machine,
    )


def _stand_in_price(thread: Thread, use: Use) -> float:
    """Value the use of a plan model that omp lists at zero as the selector does."""
    rated = thread.desk.rated(f"{use.provider}/{use.model}")
    if not rated:
        return 0
    prices = rated.prices
    return (
        use.input * prices.input
        + use.output * prices.output
        + use.cache_read * prices.cache_read
        + use.cache_write * prices.cache_write
    ) / 1_000_000
