"""Shows and moves the caps of work items."""

import re
from collections.abc import Callable
from decimal import Decimal

import attrs

from opsx_config import AmountError, Config, parse_tokens, parse_usd
from opsx_host.errors import Misuse, Refusal
from opsx_host.ledger import Cap, Collected, Report, Scope, Standing, Submitted, WorkItem, add
from opsx_host.openspec import is_change_name
from opsx_host.workflow._attention import open_items, settle
from opsx_host.workflow._bench import Bench
from opsx_host.workflow._user_only import require_user
from opsx_render.status import BudgetRow
from opsx_routing import budget
from opsx_routing.budget import Limits, Position
from opsx_routing.changes import meant_by

_NUMBERED = re.compile(r"([^/]+)#([1-9][0-9]{0,5})")
_OFF = -1
_MOST = 10**18


def limits_of(config: Config, item: WorkItem, cap: Cap | None) -> Limits:
    """Return a work item's limits: those that the user set for it, else those of `opsx.yml`."""
    settings = config.budget
    usd = settings.usd if item.change else settings.session_usd
    money = None if usd is None else budget.nano(usd)
    return Limits(
        money=_chosen(cap.money if cap else None, money),
        tokens=_chosen(cap.tokens if cap else None, settings.tokens),
        warn_at=settings.warn_at,
        review_reserve=settings.review_reserve if item.change else 0,
    )


def promised(bench: Bench, item: WorkItem) -> int:
    """Sum the estimates of a work item's outstanding batches."""
    parts = bench.store.history(bench.scope(item), Submitted) if item.change else []
    # A batch of several changes may be closed under the name of any one.
    closings = bench.store.history(bench.scope(), Collected) if parts else []
    closed = {event.attempt or event.batch for event in closings}
    estimates = {part.attempt or part.batch: part.estimate for part in parts}
    return sum(estimate for batch, estimate in estimates.items() if batch not in closed)


def with_drafts(bench: Bench, item: WorkItem, standing: Standing) -> Standing:
    """Add to a session's account what it has spent on changes that do not exist yet."""
    if item.change:
        return standing
    return attrs.evolve(standing, spent=add([standing.spent, bench.draft_spend(item)]))


def budget_row(bench: Bench, item: WorkItem) -> BudgetRow:
    """Say how one work item stands against its caps."""
    standing = with_drafts(bench, item, bench.store.standing(item))
    limits, spent = limits_of(bench.config, item, standing.cap), standing.spent
    plans_only = limits.money == spent.billed == 0
    position = Position(
        billed=spent.billed, tokens=spent.tokens, metered=not plans_only, author=True
    )
    ruling = budget.rule(limits, position)
    estimates = [r.estimate for r in bench.store.history(bench.scope(item), Report) if r.estimate]
    in_reserve = ruling.state == "paused" and ruling.bound not in ("money", "tokens")
    return BudgetRow(
        name=change.name if (change := bench.change_of(item)) else item.name,
        change=item.change,
        state="reserve" if in_reserve else ruling.state,
        billed=spent.billed,
        value=spent.value,
        tokens=spent.tokens,
        unpriced_calls=spent.unpriced_calls,
        money_cap=limits.money,
        token_cap=limits.tokens,
        held=standing.held + promised(bench, item),
        proposed=estimates[-1] if estimates else None,
    )


def budget_rows(bench: Bench, name: str | None = None) -> list[BudgetRow]:
    """List one work item, or else the open changes and whatever is paused."""
    if name:
        return [budget_row(bench, known_item(bench, name))]
    return [budget_row(bench, item) for item in _open_and_paused(bench)]


def known_item(bench: Bench, name: str | None, *, raising: bool = False) -> WorkItem:
    """Return the work item of that name, or else the only one that the user could mean."""
    if name is None:
        meant = (raising and _paused(bench)) or _open_and_paused(bench)
        if len(meant) != 1:
            raise Misuse("workflow.which_change", known=[item.name for item in meant] or "-")
        return meant[0]
    item, names = named_item(bench, name), bench.names()
    # A cap on a misspelt name would protect nothing.
    if (
        bench.change_of(item)
        or (not names and is_change_name(name))
        or item in _paused(bench)
        or bench.store.standing(item).spent.calls
    ):
        return item
    raise Refusal("workflow.no_change", name=name, known=names or "-")


def named_item(bench: Bench, name: str) -> WorkItem:
    """Read a name that the user typed: a change's, open or archived, or a work item's own."""
    literal = WorkItem(bench.project_id, name)
    if literal.change != name and name not in bench.names():
        numbered = _NUMBERED.fullmatch(name)
        return bench.item(numbered[1], int(numbered[2])) if numbered else literal
    exact = bench.latest_item(name)
    close = meant_by(name, bench.names())
    if len(close) == 1 and not bench.store.standing(exact).spent.calls:
        return bench.item(close[0])
    return exact


def named_scope(bench: Bench, scope: Scope) -> Scope:
    """Read the name of a change in a report's scope. Across projects it is taken as it is."""
    if scope.item is None or scope.project is None:
        return scope
    return attrs.evolve(scope, item=named_item(bench, scope.item).name)


def move_cap(
    bench: Bench, item: WorkItem, usd: str | None, tokens: str | None, *, adding: bool
) -> BudgetRow:
    """Set a work item's caps, or add to them."""
    require_user()
    if usd is None and tokens is None:
        raise Misuse("workflow.no_amount")
    asked_money = _amount(usd, parse_usd, "usd", budget.NANO)
    asked_tokens = _amount(tokens, parse_tokens, "tokens", 1)
    if item.change and bench.item(item.change) == item:
        item = bench.claim(item.change)
    old = bench.store.standing(item).cap or Cap(at=0, item=item)
    limits = limits_of(bench.config, item, old)
    cap = Cap(
        at=max(bench.clock(), old.at),
        item=item,
        money=_moved(old.money, limits.money, asked_money, adding),
        tokens=_moved(old.tokens, limits.tokens, asked_tokens, adding),
    )
    bench.store.append([cap])
    row = budget_row(bench, item)
    if row.state != "paused":
        still = ("money_reserve", "tokens_reserve") if row.state == "reserve" else ()
        settle(bench, item, "budget", lambda bound: bound not in still)
    return row


def _chosen(own: int | None, default: int | None) -> int | None:
    return default if own is None else None if own == _OFF else own


def _moved(own: int | None, now: int | None, asked: int | None, adding: bool) -> int | None:
    if asked is None:
        return own
    if not adding or asked == _OFF:
        return asked
    # With no cap to add to, raising only gives stopped threads their cards' budgets again.
    return own if now is None else min(now + asked, _MOST)


def _amount(
    text: str | None, parse: Callable[[str], Decimal | int | None], unit: str, scale: int
) -> int | None:
    if text is None:
        return None
    try:
        amount = parse(text)
    except AmountError as error:
        key = "ambiguous_amount" if error.cause == "ambiguous" else f"bad_{unit}"
        raise Misuse(f"workflow.{key}", text=text) from None
    return _OFF if amount is None else round(amount * scale)


def _open_and_paused(bench: Bench) -> list[WorkItem]:
    return list(dict.fromkeys([*map(bench.item, bench.names()), *_paused(bench)]))


def _paused(bench: Bench) -> list[WorkItem]:
    items = (opened.item for opened in open_items(bench) if opened.kind == "budget")
    return list(dict.fromkeys(items))
