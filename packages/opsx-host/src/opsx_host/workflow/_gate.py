"""Applies the budget's rules to one thread and one work item, with figures from the ledger."""

import attrs

from opsx_host.ledger import Balance, Cost, WorkItem
from opsx_host.workflow._attention import raise_attention, settle
from opsx_host.workflow._budgets import limits_of, promised, with_drafts
from opsx_host.workflow._workspace import Workspace
from opsx_render import Notice
from opsx_render.prompts import Allowance
from opsx_render.status import pause_notice
from opsx_routing import budget, loops
from opsx_routing.budget import NOTHING, Limits, Money, Position, Ruling

_CAPS = ("money", "tokens")
_RESERVES = ("money_reserve", "tokens_reserve")


@attrs.define
class Gate:
    """One thread's view of one cap. `card` is its card's limit, which a new cap grants afresh."""

    workspace: Workspace
    item: WorkItem
    agent: str
    thread: str = ""
    subagent: bool = False
    card: int | None = None
    _granted: tuple[str | None, int] | None = attrs.field(init=False, default=None)
    #: Read when a run begins and before it pauses anyone, so that a request costs no query.
    _promised: Money = attrs.field(init=False, default=NOTHING)
    _metered: bool = attrs.field(init=False, default=False)
    _warned: set[tuple[str | None, int]] = attrs.field(init=False, factory=set)
    _last: tuple[Limits, Position] | None = attrs.field(init=False, default=None)

    @property
    def caps_money(self) -> bool:
        """Whether the work item had a money cap at the last reading."""
        limits, _ = self._last or self._position(self._balance())
        return limits.money is not None

    def count(self, cost: Cost) -> None:
        """Add one of the thread's own costs to the last reading of the ledger."""
        if self._last:
            limits, old = self._last
            billed, own = Money(old.billed + cost.billed), Money(old.own + cost.billed)
            new = attrs.evolve(old, billed=billed, own=own, tokens=old.tokens + cost.tokens)
            self._last = (limits, new)

    def new_warning(self, *, metered: bool) -> Ruling | None:
        """Return a limit that has come near, once. This goes by the last reading of the ledger."""
        ruling = budget.rule(*self._last) if self._last else self.read(metered=metered)
        if ruling.state != "warning" or (ruling.bound, ruling.limit) in self._warned:
            return None
        self._warned.add((ruling.bound, ruling.limit))
        return ruling

    def headroom(self) -> tuple[int | None, int | None]:
        """Return the money and the tokens short of a warning, by the last reading."""
        return budget.headroom(*self._last) if self._last else (0, 0)

    def left(self) -> tuple[int | None, int | None]:
        """Return the money and the tokens that it may spend without a new reading."""
        if not self._last:
            return 0, 0
        limits, position = self._last
        return budget.allowance(limits, attrs.evolve(position, sliced=self.subagent))

    def read(self, *, metered: bool) -> Ruling:
        """Read the ledger and rule, without reserving a slice."""
        self._metered = metered
        return budget.rule(*self._position(self._balance()))

    def read_and_reserve(self, *, metered: bool) -> Ruling:
        """Read the ledger and rule, topping up a subagent's slice if it is spent."""
        self._metered = metered
        ruling = self._admit()
        if ruling.state == "paused" and self._promised:
            self._promised = promised(self.workspace, self.item)
            return self._admit()
        return ruling

    def allowance(self, *, metered: bool) -> Allowance:
        """Say what the thread may still spend, as a run begins."""
        self._metered, self._promised = metered, promised(self.workspace, self.item)
        limits, position = self._position(self._topped_up())

        def ceiling(cap: int | None) -> int | None:
            return None if cap is None else budget.ceiling(cap, limits, author=position.author)

        return Allowance(
            money=ceiling(limits.money) if metered else None,
            tokens=ceiling(limits.tokens),
            billed=position.billed,
            used=position.tokens,
            slice=position.slice - position.own if self._sliced and limits.money else None,
            token_slice=budget.token_slice(limits, position) if self.subagent else None,
            card=self.card if metered else None,
        )

    def record_pause(self, ruling: Ruling) -> Notice:
        """Put a pause on record, and word it. A work item has one budget item: its widest."""
        workspace, item, bound = self.workspace, self.item, ruling.bound or ""
        notice = pause_notice(bound, item.name, self.agent, ruling.spent, ruling.limit)
        if bound in _CAPS:
            settle(workspace, item, "budget", lambda about: about != bound)
        if all(
            opened.kind != "budget" for opened in workspace.store.attention(workspace.scope(item))
        ):
            raise_attention(workspace, item, "budget", bound, lambda _: notice)
        return notice

    def end_pauses(self) -> None:
        """Resolve the pause that this thread's admission shows to be over."""
        over: set[str] = set(_CAPS)
        if self._author:
            over.update(_RESERVES)
        if self._author and self._sliced:
            over.update(("held", "batch"))
        if not self._metered:
            over &= set(budget.TOKEN_BOUNDS)
        if not self._promised:
            over.add("batch")
        settle(self.workspace, self.item, "budget", lambda about: about in over)

    def release(self) -> None:
        """Give back the thread's slice."""
        if self.subagent:
            self.workspace.store.release(self.thread)

    @property
    def _author(self) -> bool:
        return self.agent in loops.AUTHOR.values()

    @property
    def _sliced(self) -> bool:
        """A thread on a plan holds no money, which others could then not spend."""
        return self.subagent and self._metered

    def _admit(self) -> Ruling:
        limits, position = self._position(self._topped_up())
        return budget.rule(limits, attrs.evolve(position, sliced=self._sliced))

    def _balance(self) -> Balance:
        return self.workspace.store.balance(self.item, self.thread)

    def _topped_up(self) -> Balance:
        balance = self._balance()
        limits, position = self._position(balance)
        if self._sliced and limits.money is not None and budget.needs_slice(limits, position):
            return self.workspace.store.reserve(
                self.item, self.thread, lambda s: budget.next_slice(*self._position(s))
            )
        return balance

    def _position(self, balance: Balance) -> tuple[Limits, Position]:
        balance = with_drafts(self.workspace, self.item, balance)
        cap = balance.cap.id if balance.cap else None
        if self._granted is None:
            self._granted = (cap, 0)
        elif self._granted[0] != cap and self.card and balance.own - self._granted[1] >= self.card:
            self._granted = (cap, balance.own)
        else:
            self._granted = (cap, self._granted[1])
        self._last = (
            limits_of(self.workspace.config, self.item, balance.cap),
            Position(
                billed=balance.spent.billed,
                tokens=balance.spent.tokens,
                metered=self._metered,
                author=self._author,
                own=balance.own,
                slice=balance.slice,
                held=balance.held,
                promised=self._promised if self._metered else NOTHING,
                card=None if self.card is None else Money(self._granted[1] + self.card),
            ),
        )
        return self._last
