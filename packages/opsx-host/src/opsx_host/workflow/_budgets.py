"""Shows and moves the caps of work items."""

import re
from collections.abc import Callable
from decimal import Decimal

import attrs

from opsx_config import AmountError, Config, parse_tokens, parse_usd
from opsx_host.errors import UsageError, UserError
from opsx_host.ledger import Balance, Cap, Collected, Report, Scope, Submitted, WorkItem, add
from opsx_host.openspec import is_change_name
from opsx_host.workflow._attention import open_items, settle
from opsx_host.workflow._user_only import require_user
from opsx_host.workflow._workspace import Workspace
from opsx_render.status import BudgetRow
from opsx_routing import budget
from opsx_routing.budget import Limits, Money, Position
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
        money=_money(_chosen(cap.money if cap else None, money)),
        tokens=_chosen(cap.tokens if cap else None, settings.tokens),
        warn_at=settings.warn_at,
        review_reserve=settings.review_reserve if item.change else 0,
    )


def promised(workspace: Workspace, item: WorkItem) -> Money:
    """Sum the estimates of a work item's outstanding batches."""
    parts = workspace.store.history(workspace.scope(item), Submitted) if item.change else []
    # A batch of several changes may be closed under the name of any one.
    closings = workspace.store.history(workspace.scope(), Collected) if parts else []
    closed = {event.attempt or event.batch for event in closings}
    estimates = {part.attempt or part.batch: part.estimate for part in parts}
    return Money(sum(estimate for batch, estimate in estimates.items() if batch not in closed))


def with_drafts(workspace: Workspace, item: WorkItem, balance: Balance) -> Balance:
    """Add to a session's account what it has spent on changes that do not exist yet."""
    if item.change:
        return balance
    return attrs.evolve(balance, spent=add([balance.spent, workspace.draft_spend(item)]))


def budget_row(workspace: Workspace, item: WorkItem) -> BudgetRow:
    """Say how one work item stands against its caps."""
    balance = with_drafts(workspace, item, workspace.store.balance(item))
    limits, spent = limits_of(workspace.config, item, balance.cap), balance.spent
    plans_only = limits.money == spent.billed == 0
    position = Position(
        billed=spent.billed, tokens=spent.tokens, metered=not plans_only, author=True
    )
    ruling = budget.rule(limits, position)
    estimates = [
        r.estimate for r in workspace.store.history(workspace.scope(item), Report) if r.estimate
    ]
    in_reserve = ruling.state == "paused" and ruling.bound not in ("money", "tokens")
    return BudgetRow(
        name=change.name if (change := workspace.change_of(item)) else item.name,
        change=item.change,
        state="reserve" if in_reserve else ruling.state,
        billed=spent.billed,
        value=spent.value,
        tokens=spent.tokens,
        unpriced_calls=spent.unpriced_calls,
        money_cap=limits.money,
        token_cap=limits.tokens,
        held=balance.held + promised(workspace, item),
        proposed=estimates[-1] if estimates else None,
    )


def budget_rows(workspace: Workspace) -> list[BudgetRow]:
    """List the open changes, and whatever else is paused."""
    return [budget_row(workspace, item) for item in _open_and_paused(workspace)]


def known_item(workspace: Workspace, name: str | None, *, raising: bool = False) -> WorkItem:
    """Return the work item of that name, or else the only one that the user could mean."""
    if name is None:
        meant = (raising and _paused(workspace)) or _open_and_paused(workspace)
        if len(meant) != 1:
            raise UsageError("workflow.which_change", known=[item.name for item in meant] or "-")
        return meant[0]
    item, names = named_item(workspace, name), workspace.names()
    # A cap on a misspelt name would protect nothing.
    if (
        workspace.change_of(item)
        or (not names and is_change_name(name))
        or item in _paused(workspace)
        or workspace.store.balance(item).spent.calls
    ):
        return item
    raise UserError("workflow.no_change", name=name, known=names or "-")


def named_item(workspace: Workspace, name: str) -> WorkItem:
    """Read a name that the user typed: a change's, open or archived, or a work item's own."""
    literal = WorkItem(workspace.project_id, name)
    if literal.change != name and name not in workspace.names():
        numbered = _NUMBERED.fullmatch(name)
        return workspace.item(numbered[1], int(numbered[2])) if numbered else literal
    exact = workspace.latest_item(name)
    close = meant_by(name, workspace.names())
    if len(close) == 1 and not workspace.store.balance(exact).spent.calls:
        return workspace.item(close[0])
    return exact


def named_scope(workspace: Workspace, scope: Scope) -> Scope:
    """Read the name of a change in a report's scope. Across projects it is taken as it is."""
    if scope.item is None or scope.project is None:
        return scope
    return attrs.evolve(scope, item=named_item(workspace, scope.item).name)


def move_cap(
    workspace: Workspace, item: WorkItem, usd: str | None, tokens: str | None, *, adding: bool
) -> BudgetRow:
    """Set a work item's caps, or add to them."""
    require_user()
    if usd is None and tokens is None:
        raise UsageError("workflow.no_amount")
    asked_money = _amount(usd, parse_usd, "usd", budget.NANO)
    asked_tokens = _amount(tokens, parse_tokens, "tokens", 1)
    if item.change and workspace.item(item.change) == item:
        item = workspace.claim(item.change)
    old = workspace.store.balance(item).cap or Cap(at=0, item=item)
    limits = limits_of(workspace.config, item, old)
    cap = Cap(
        at=max(workspace.clock(), old.at),
        item=item,
        money=_money(_moved(old.money, limits.money, asked_money, adding)),
        tokens=_moved(old.tokens, limits.tokens, asked_tokens, adding),
    )
    workspace.store.append([cap])
    row = budget_row(workspace, item)
    if row.state != "paused":
        still = ("money_reserve", "tokens_reserve") if row.state == "reserve" else ()
        settle(workspace, item, "budget", lambda bound: bound not in still)
    return row


def _money(amount: int | None) -> Money | None:
    return None if amount is None else Money(amount)


def _chosen(own: int | None, default: int | None) -> int | None:
    if own == _OFF:
        return None
    return default if own is None else own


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
        raise UsageError(f"workflow.{key}", text=text) from None
    return _OFF if amount is None else round(amount * scale)


def _open_and_paused(workspace: Workspace) -> list[WorkItem]:
    return list(dict.fromkeys([*map(workspace.item, workspace.names()), *_paused(workspace)]))


def _paused(workspace: Workspace) -> list[WorkItem]:
    items = (opened.item for opened in open_items(workspace) if opened.kind == "budget")
    return list(dict.fromkeys(items))
