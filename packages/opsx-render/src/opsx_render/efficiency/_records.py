"""The figures. Money is in billionths of a dollar, and what is not known is `None`."""

from collections import defaultdict
from typing import NamedTuple

import attrs

from opsx_render.quota import WindowShare


@attrs.frozen
class Amounts:
    """Billed money, and use on plans at list price. `incomplete` amounts lack unpriced calls."""

    billed: int
    plan: int
    incomplete: bool = False


@attrs.frozen(kw_only=True)
class VerifiedCost:
    """The mean cost of the verified changes, and the total of the others, which is not in it."""

    changes: int
    mean: Amounts | None
    unverified_changes: int
    unverified_total: Amounts | None


@attrs.frozen
class FirstPasses:
    """Of the changes whose code was judged, how many were never sent back."""

    passed: int
    judged: int

    @property
    def rate(self) -> float:
        """The share that passed."""
        return self.passed / self.judged


@attrs.frozen
class SparedReviews:
    """The code reviews that failing checks replaced, and what they would have cost."""

    reviews: int
    estimate: Amounts | None


@attrs.frozen
class CacheSavings:
    """What the cache saved. `unpriced` names the models that are left out for want of rates."""

    estimate: Amounts | None
    unpriced: tuple[str, ...] = ()


@attrs.frozen
class ChangeQuota:
    """A change's estimated share of each window that it used."""

    project: str
    item: str
    shares: tuple[WindowShare, ...]


class MeanShare(NamedTuple):
    """The mean share of a window among the changes that used it, and their number."""

    mean: WindowShare
    changes: int


@attrs.frozen(kw_only=True)
class Efficiency:
    """All the figures. Those about changes cover `changes`, and leave out `older_changes`."""

    changes: int = 0
    older_changes: int = 0
    verified: VerifiedCost | None = None
    first_passes: FirstPasses | None = None
    spared: SparedReviews | None = None
    cache: CacheSavings | None = None
    quota: tuple[ChangeQuota, ...] = ()

    def mean_shares(self) -> list[MeanShare]:
        """Average the changes' shares of each window."""
        windows: defaultdict[tuple[str, str], list[WindowShare]] = defaultdict(list)
        for change in self.quota:
            for share in change.shares:
                windows[share.provider, share.name.id].append(share)
        return [
            MeanShare(
                attrs.evolve(some[0], share=sum(s.share for s in some) / len(some)), len(some)
            )
            for some in windows.values()
        ]
