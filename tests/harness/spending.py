"""Generated spend, the same on every run, for benchmarks."""

import random
from collections.abc import Iterator
from itertools import islice

from opsx_host.ledger import Cost, Dispatch, Event, Opened, Resolved, Store, Verdict, WorkItem

START = 1_767_268_800.0
#: Seconds between events: a million fill a year.
STEP = 31.5

_AGENTS = ("main", "planner", "proposal-reviewer", "coder", "coder", "coder", "code-reviewer")
_MODELS = [
    (provider, f"model-{price}", billing, price)
    for provider, billing in (("plan", "plan"), ("metered", "payg"), ("other", "standard"))
    for price in (1, 3, 8, 15)
]


def spending(project: str, seed: int = 0) -> Iterator[Event]:
    """An endless history of one project: about 50 calls to a thread, and 20 threads to a change."""
    pick = random.Random(seed)
    made = 0

    def head() -> dict:
        nonlocal made
        made += 1
        at, id = START + made * STEP, f"{pick.getrandbits(128):032x}"
        return {"at": at, "id": id, "item": item, "thread": thread, "agent": agent}

    while True:
        item = WorkItem(project, f"change-{made // 1000 + pick.randrange(3)}")
        thread, agent = f"{pick.getrandbits(64):016x}", pick.choice(_AGENTS)
        provider, model, billing, price = pick.choice(_MODELS)
        account = f"{provider}-{pick.randrange(2)}"
        yield Dispatch(**head(), kind="implementation", model=f"{provider}/{model}", tier="mid")
        for turn in range(pick.randint(5, 95)):
            fresh, output, cached = pick.getrandbits(12), pick.getrandbits(10), turn * 2000
            yield Cost(
                **head(),
                provider=provider,
                model=model,
                billing=billing,
                account=account,
                value=price * (fresh * 1000 + output * 5000 + cached * 100),
                input=fresh,
                output=output,
                cache_read=cached,
                lost=0 if fresh % 50 else price * fresh * 900,
            )
        if agent.endswith("reviewer"):
            loop, outcome = agent.partition("-")[0], pick.choice(("approve", "revise"))
            yield Verdict(**head(), loop=loop, round=thread, outcome=outcome)
        if pick.random() < 0.02:
            yield (opened := Opened(**head(), kind="budget", message="The cap was reached."))
            if pick.random() < 0.95:
                yield Resolved(**head(), opened=opened.id)


def fill(store: Store, events: Iterator[Event], count: int) -> None:
    """Append the next `count` events. Call it again with the same events to grow a ledger."""
    wanted = islice(events, count)
    while store.append(islice(wanted, 50_000)):
        pass
