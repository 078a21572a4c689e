"""Counts the calls for which a provider reported no usage."""

from collections import Counter, defaultdict

import attrs

from opsx_host.ledger import Event, Moved, Scope, Store, Unreported
from opsx_host.ledger._entries import key


def unreported_by_model(store: Store, scope: Scope) -> Counter[str]:
    """Count them within a scope. Each goes with its cost when a thread's spend is moved."""
    calls = store.history(attrs.evolve(scope, item=None), Unreported)
    if calls and scope.item is not None:
        ids = _ids_on(store, scope.project, key(scope.item))
        calls = [call for call in calls if call.id in ids]
    return Counter(key(f"{call.provider}/{call.model}") for call in calls)


def _ids_on(store: Store, project: str | None, name: str) -> set[str]:
    ids: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    events: list[Event] = store.history(Scope(project=project), Unreported, Moved)
    for event in events:
        place = event.item.name, event.thread
        if isinstance(event, Moved):
            taken = ids.pop(place, [])
            ids[key(event.to), event.thread] += taken
        else:
            ids[place].append(event.id)
    return {id for (item, _), held in ids.items() if item == name for id in held}
