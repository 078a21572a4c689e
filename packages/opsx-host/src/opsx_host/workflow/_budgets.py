"""Shows and moves the caps of work items."""

import re
import unicodedata
from decimal import Decimal

from opsx_config import Config
from opsx_host.errors import Misuse, Refusal
from opsx_host.ledger import Cap, Collected, Report, Submitted, WorkItem
from opsx_host.openspec import is_change_name
from opsx_host.workflow._attention import settle
from opsx_host.workflow._bench import Bench
from opsx_render.status import BudgetRow
from opsx_routing import budget
from opsx_routing.budget import Limits, Position

_OFF = -1
_USD = re.compile(r"(?:(?:us)?\$ ?)?(\d{1,7}(?:\.\d{0,9})?|\.\d{1,9})(?: ?(?:\$|usd))?", re.ASCII)
_TOKENS = re.compile(r"(\d{1,12}(?:\.\d{1,6})?)([km]?)", re.ASCII)
# `0,500` and `1234,567` have a decimal comma.
_THOUSANDS = re.compile(r"(?<![\d.,_])[1-9]\d{0,2}(?:[,_]\d{3})+\b")
_SCALES = {"": 1, "k": 1_000, "m": 1_000_000}
_MOST = 10**18


def limits_of(config: Config, item: WorkItem, cap: Cap | None) -> Limits:
    """Return a work item's limits: those that the user set for it, else those of `opsx.yml`."""
    settings = config.budget
    usd = settings.usd if item.change else settings.session_usd
    money = None if usd is None else budget.nano(usd)
    tokens = settings.tokens if item.change else None
    return Limits(
        money=_chosen(cap.money if cap else None, money),
        tokens=_chosen(cap.tokens if cap else None, tokens),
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


def budget_row(bench: Bench, item: WorkItem) -> BudgetRow:
    """Say how one work item stands against its caps."""
    standing = bench.store.standing(item)
    limits, spent = limits_of(bench.config, item, standing.cap), standing.spent
    ruling = budget.rule(limits, Position(billed=spent.billed, tokens=spent.tokens, author=True))
    estimates = [r.estimate for r in bench.store.history(bench.scope(item), Report) if r.estimate]
    in_reserve = ruling.state == "paused" and ruling.bound not in ("money", "tokens")
    return BudgetRow(
        name=item.name,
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
    names = dict.fromkeys([*bench.names(), *_paused(bench)])
    return [budget_row(bench, bench.item(name)) for name in names]


def known_item(bench: Bench, name: str | None, *, raising: bool = False) -> WorkItem:
    """Return the work item of that name, or else the only one that the user could mean."""
    names, paused = bench.names(), _paused(bench)
    if name is None:
        meant = paused if raising and paused else list(dict.fromkeys([*names, *paused]))
        if len(meant) != 1:
            raise Misuse("workflow.which_change", known=meant or "-")
        return bench.item(meant[0])
    if not names and is_change_name(name):
        return bench.item(name)
    # A cap on a misspelt name would protect nothing.
    if name in (*names, *paused) or bench.store.standing(bench.item(name)).spent.calls:
        return bench.item(name)
    raise Refusal("workflow.no_change", name=name, known=names or "-")


def move_cap(
    bench: Bench, item: WorkItem, usd: str | None, tokens: str | None, *, adding: bool
) -> BudgetRow:
    """Set a work item's caps, or add to them."""
    if usd is None and tokens is None:
        raise Misuse("workflow.no_amount")
    asked_money = None if usd is None else _money(usd)
    asked_tokens = None if tokens is None else _tokens(tokens)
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


def _money(text: str) -> int:
    if (word := _word(text)) == "off":
        return _OFF
    if found := _USD.fullmatch(word):
        return budget.nano(Decimal(found[1]))
    raise Misuse("workflow.bad_usd", text=text)


def _tokens(text: str) -> int:
    if (word := _word(text)) == "off":
        return _OFF
    if found := _TOKENS.fullmatch(word):
        amount = Decimal(found[1]) * _SCALES[found[2]]
        # `20.000` is twenty thousand to half the world.
        if amount == int(amount) and (found[2] or "." not in word):
            return int(amount)
    raise Misuse("workflow.bad_tokens", text=text)


def _word(text: str) -> str:
    word = unicodedata.normalize("NFKC", text).strip().lower()
    return _THOUSANDS.sub(lambda found: re.sub("[,_]", "", found[0]), word)


def _paused(bench: Bench) -> list[str]:
    items = bench.store.attention(bench.scope())
    return list(dict.fromkeys(opened.item.name for opened in items if opened.kind == "budget"))
