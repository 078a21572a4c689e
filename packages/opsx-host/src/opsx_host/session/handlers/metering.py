"""Hands each use of a model and each usage report to the workflow, and watches the cache."""

import logging
from contextlib import suppress

from opsx_host import workflow
from opsx_host.ledger import Cost, LedgerError, Scope
from opsx_host.session.effects import Booked, Fetch
from opsx_host.session.events import Prefixes, Use, Used
from opsx_host.session.state import AgentThread
from opsx_render import Notice
from opsx_render.costs import money
from opsx_routing import cache
from opsx_routing.budget import NOTHING, Money, nano


def on_used(thread: AgentThread, event: Used) -> None:
    """Book the uses, and acknowledge each. One that fails is sent again, and costs no other."""
    booked = []
    for use in event.uses:
        try:
            _book(thread, use)
        except Exception:
            logging.getLogger(__name__).exception("while booking a use")
        else:
            booked.append(use.id)
    thread.main.emit(Booked(tuple(booked)))


def on_prefixes(thread: AgentThread, event: Prefixes) -> None:
    """Open a cache alert that names what moved."""
    watch, cause = thread.cache, cache.cause(event.before, event.after)
    model = watch.last.model if watch.last else None
    notice = Notice(
        "workflow.cache_alert" if watch.lost_in_run else "workflow.cache_alert_unpriced",
        item=thread.item.name,
        agent=thread.name,
        misses=watch.misses,
        model=model,
        lost=money(watch.lost_in_run),
        cause=Notice(f"workflow.moved_{cause}"),
    )
    opened = workflow.raise_attention(
        thread.workspace, thread.item, "cache", f"{model} {cause}", lambda _: notice
    )
    thread.main.warn_once(notice, about=opened.id)


def record_usage(thread: AgentThread, event: object) -> None:
    """Record new usage reports, and warn of overage that no booked call explains."""
    host = thread.main.host
    if host.facts.usage != host.recorded_usage:
        host.recorded_usage = host.facts.usage
        readings = workflow.readings_of(thread.workspace, host.facts.usage)
        for opened in workflow.record_readings(thread.workspace, readings, thread.root.item):
            thread.main.warn(opened.message)


def _book(thread: AgentThread, use: Use) -> None:
    main, gate, name = thread.main, thread.budget.gate, f"{use.provider}/{use.model}"
    rated = main.models.rated.get(name)
    list_prices = rated.prices if rated and rated.billing == "plan" else None
    watch = _watch_after(thread, use)
    cost = workflow.charge(gate, _cost(thread, use, watch.lost if watch else NOTHING), list_prices)
    if not cost:
        return
    if watch:
        thread.cache = watch
        if watch.alert:
            main.emit(Fetch("prefixes"))
    if cost.tokens and cost.value is None and cost.billing != "plan" and gate.caps_money:
        main.warn_once(Notice("workflow.unpriced", model=name))


def _watch_after(thread: AgentThread, use: Use) -> cache.Watch | None:
    if use.source != "turn" or not use.reported:
        return None
    turn = cache.Turn(
        model=f"{use.provider}/{use.model}",
        started=use.at,
        input=use.input,
        cache_read=use.cache_read,
        cache_write=use.cache_write,
        long_lived=use.long_lived,
    )
    rated, prices = thread.main.models.rated.get(turn.model), None
    if rated:
        prices = rated.prices if rated.billing == "plan" else rated.model.prices
    # A stand-in price is no evidence of a cache.
    has_cache = bool(rated and rated.model.prices.cache_read > 0) or _reads_cache(thread, turn)
    return thread.cache.saw(turn, prices, has_cache=has_cache)


def _reads_cache(thread: AgentThread, turn: cache.Turn) -> bool:
    """Say whether a model has ever reported a cache read. The ledger is asked once for each."""
    known = thread.main.host.cache_readers
    if turn.cache_read:
        known[turn.model] = True
    elif turn.model not in known:
        known[turn.model] = False
        with suppress(LedgerError):
            spend = thread.workspace.store.totals(Scope(), ["model"]).get((turn.model,))
            known[turn.model] = bool(spend and spend.cache_read)
    return known[turn.model]


def _cost(thread: AgentThread, use: Use, lost: Money) -> Cost:
    workspace = thread.workspace
    agent, kind = thread.name, thread.run.kind if thread.run else "planning"
    if use.source != "turn":
        agent, kind = use.source, ""
    return Cost(
        id=use.id,
        at=use.at,
        item=workspace.item_named(use.item) if use.item else thread.item,
        thread=thread.id,
        agent=agent,
        kind=kind,
        account=use.account,
        source=use.source,
        provider=use.provider,
        model=use.model,
        billing=thread.main.models.billing(f"{use.provider}/{use.model}"),
        value=nano(use.usd) if use.usd > 0 else None,
        input=use.input,
        output=use.output,
        cache_read=use.cache_read,
        cache_write=use.cache_write,
        lost=lost,
        machine=workspace.machine,
    )
