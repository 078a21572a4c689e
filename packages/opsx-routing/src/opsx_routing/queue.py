"""The order in which changes are built.

A change follows those that it declares. Of two that touch the same requirement, the later by name
follows the earlier, unless the declarations need the reverse. So only declarations make a cycle.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush

import attrs

__all__ = ["Cycle", "Queue", "Queued", "arrange"]

_Edges = Mapping[str, Collection[str]]


@attrs.frozen
class Queued:
    """A change, the names that it declares as dependencies, and the requirements it touches."""

    name: str
    depends_on: Collection[str] = ()
    requirements: Collection[Hashable] = ()


@attrs.frozen
class Queue:
    """Groups of changes that share no dependency, each in an order in which it can be built."""

    groups: tuple[tuple[str, ...], ...]
    #: What each change follows directly. That includes declared names from outside the queue.
    needs: Mapping[str, tuple[str, ...]]

    @property
    def order(self) -> list[str]:
        """Every change, group by group."""
        return [name for group in self.groups for name in group]


@attrs.frozen
class Cycle:
    """Changes of which each depends on the next. The last is the first again."""

    names: tuple[str, ...]


def arrange(changes: Iterable[Queued]) -> Queue | Cycle:
    """Order some changes, or name a cycle among them."""
    by_name = {change.name: change for change in sorted(changes, key=lambda it: it.name)}
    declared = {
        name: sorted(other for other in change.depends_on if other in by_name)
        for name, change in by_name.items()
    }
    try:
        TopologicalSorter(declared).prepare()
    except CycleError as error:
        return Cycle(tuple(reversed(error.args[1])))
    order = _order(_needs(by_name.values()), declared)
    needs = _needs(by_name[name] for name in order)
    return Queue(_groups(order, needs), needs)


def _needs(changes: Iterable[Queued]) -> dict[str, tuple[str, ...]]:
    """Make each change follow what it declares, and the last before it on each requirement."""
    last: dict[Hashable, str] = {}
    needs = {}
    for change in changes:
        overlaps = {last[it] for it in change.requirements if it in last}
        needs[change.name] = tuple(sorted(overlaps.union(change.depends_on)))
        last.update(dict.fromkeys(change.requirements, change.name))
    return needs


def _order(preferred: _Edges, declared: _Edges) -> list[str]:
    """Follow `preferred`. Where that goes in a circle, take the next that `declared` allows."""
    waits = {name: {it for it in needs if it in preferred} for name, needs in preferred.items()}
    followers = defaultdict(list)
    for name, needs in waits.items():
        for need in needs:
            followers[need].append(name)
    placed: dict[str, None] = {}
    free = [name for name, needs in waits.items() if not needs]
    for start in (*free, *_dependencies_first(declared)):
        ready = [start]
        while ready:
            name = heappop(ready)
            if name in placed:
                continue
            placed[name] = None
            for follower in followers[name]:
                waits[follower].remove(name)
                if not waits[follower]:
                    heappush(ready, follower)
    return list(placed)


def _dependencies_first(declared: _Edges) -> list[str]:
    """List the changes by name, with what each declares moved to just before it."""
    listed: dict[str, None] = {}
    stack = sorted(declared, reverse=True)
    while stack:
        if missing := [name for name in declared[stack[-1]] if name not in listed]:
            stack += reversed(missing)
        else:
            listed[stack.pop()] = None
    return list(listed)


def _groups(order: list[str], needs: _Edges) -> tuple[tuple[str, ...], ...]:
    neighbours: dict[str, list[str]] = {name: [] for name in order}
    for name in order:
        for need in filter(neighbours.__contains__, needs[name]):
            neighbours[name].append(need)
            neighbours[need].append(name)
    first_of: dict[str, str] = {}
    groups = defaultdict(list)
    for name in order:
        reached = [name]
        while reached:
            if (other := reached.pop()) not in first_of:
                first_of[other] = name
                reached += neighbours[other]
        groups[first_of[name]].append(name)
    return tuple(map(tuple, groups.values()))
