"""Makes the report of a generated month of work. The ledger is invented, prices included."""

import random
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from opsx_config import Config
from opsx_host.ledger import (
    Cap,
    ChecksFailed,
    Cost,
    Event,
    Opened,
    Scope,
    Verdict,
    WorkItem,
    open_ledger,
)
from opsx_host.paths import Paths
from opsx_host.reports.page import page_of
from opsx_host.workflow import Workspace
from opsx_render import Language, Voice
from opsx_render.report import page_html

PROJECT = "example-shop"
START = datetime(2026, 11, 2, 9)
CHANGES = (
    *("add-order-export", "split-billing-service", "fix-cart-rounding", "add-passkey-login"),
    *("migrate-search-index", "rate-limit-webhooks", "add-gift-cards", "upgrade-payment-sdk"),
    *("cache-product-pages", "add-audit-log", "retire-legacy-api", "localise-checkout"),
    *("add-stock-alerts", "speed-up-image-resize", "add-refund-flow"),
)
#: Provider, model, billing class, and dollars per million input tokens.
_TOP = ("anthropic", "claude-fable-5-1", "plan", 8)
_HIGH = ("openai", "gpt-5.6-terra", "payg", 4)
_MAIN = ("zai", "glm-5.2", "plan", 2)
_MID = ("google", "gemini-3.8-flash", "payg", 2)
_LOOPS = (("proposal", "planner", 1), ("code", "coder", 4))


def month() -> Iterator[Event]:
    pick = random.Random(5)
    clock = START

    def run(agent, served, turns):
        nonlocal clock
        provider, model, billing, price = served
        for turn in range(pick.randint(turns // 2, turns * 2)):
            clock += timedelta(seconds=20)
            prefix, missed = 20_000 + turn * 2500, turn and pick.random() < 0.05
            cached = 0 if missed or not turn else prefix
            fresh, output = prefix - cached + pick.randrange(4000), pick.randrange(1500)
            yield Cost(
                at=clock.timestamp(),
                item=item,
                agent=agent,
                provider=provider,
                model=model,
                billing=billing,
                value=price * (fresh * 1000 + cached * 100 + output * 5000),
                input=fresh,
                output=output,
                cache_read=cached,
                lost=price * prefix * 900 if missed else 0,
            )

    workdays = [START + timedelta(n) for n in range(33) if n % 7 < 5 or n == 19]
    for place, name in enumerate(CHANGES):
        item, first = WorkItem(PROJECT, name), place * (len(workdays) - 2) // (len(CHANGES) - 1)
        for loop, author, most in _LOOPS:
            for task in range(pick.randint((most + 1) // 2, most)):
                day = workdays[min(first + (task + 1) // 2 + (loop == "code"), len(workdays) - 1)]
                clock = max(day, clock) if day.date() == clock.date() else day
                for strikes in range(3):
                    yield from run("main", _MAIN, 10)
                    yield from run(author, _HIGH if strikes or loop != "code" else _MID, 22)
                    if loop == "code" and strikes == 1:
                        yield ChecksFailed(at=clock.timestamp(), item=item, results=())
                    yield from run(f"{loop}-reviewer", _TOP, 6)
                    outcome = "approve" if pick.random() < 0.68 else "revise"
                    round = f"{task}.{strikes}"
                    yield Verdict(
                        at=clock.timestamp(),
                        item=item,
                        loop=loop,
                        round=round,
                        outcome=outcome,
                        documents=name,
                    )
                    if outcome == "approve":
                        break
    at = clock.timestamp()
    yield Cap(at=at, item=item, money=14 * 10**9)
    for id, kind, message in (
        ("7c1e09ab52d4", "cache", "The cache missed three times running: the tools changed."),
        ("e45b7710c9f3", "blocked", "coder is blocked: the spec does not cover partial refunds."),
    ):
        yield Opened(id=id, at=at, item=item, kind=kind, message=message)


def write_report(folder: Path, events: Iterable[Event], language: Language = "en") -> Path:
    """Put events in a new ledger, and write its report."""
    cwd, file = folder / PROJECT, folder / "report.html"
    cwd.mkdir(parents=True)
    made, voice = (START + timedelta(33)).timestamp(), Voice(language)
    with closing(open_ledger(Paths(cwd, folder, folder), {"OPSX_PROJECT": PROJECT})) as ledger:
        ledger.append(events)
        workspace = Workspace(ledger, PROJECT, cwd, Config(), voice, lambda: made)
        file.write_text(page_html(voice, page_of(workspace, Scope(project=PROJECT))), "utf-8")
    return file
