"""Books the cost of a model call."""

import attrs

from opsx_catalog import Prices
from opsx_host.ledger import Cost, Event, Unreported
from opsx_host.workflow._gate import Gate
from opsx_routing.budget import nano


def charge(gate: Gate, cost: Cost, list_prices: Prices | None = None) -> Cost | None:
    """Book a cost and count it at a thread's gate. Returns it as booked, unless it was before.

    `list_prices` value a call on a plan for which the provider named no price.
    """
    if cost.value is None and list_prices:
        per_million = (
            cost.input * list_prices.input
            + cost.output * list_prices.output
            + cost.cache_read * list_prices.cache_read
            + cost.cache_write * list_prices.cache_write
        )
        cost = attrs.evolve(cost, value=nano(per_million / 1_000_000) or None)
    events: list[Event] = [cost]
    if not (cost.tokens or cost.value):
        events.append(
            Unreported(
                id=f"unreported:{cost.id}",
                at=cost.at,
                item=cost.item,
                thread=cost.thread,
                provider=cost.provider,
                model=cost.model,
                agent=cost.agent,
            )
        )
    if not gate.workspace.store.append(events):
        return None
    if cost.item == gate.item:
        gate.count(cost)
    return cost
