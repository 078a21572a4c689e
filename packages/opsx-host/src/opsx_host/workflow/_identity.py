"""What a change is called in the ledger, so that changes which share a name share nothing else.

A change's identity is `PLACE/NAME#USE`. The place is the path from the repository's top to the
folder that holds `openspec/`, and the use counts the archived changes of that name. Each is left
out in the usual case: at the top, and the first use.

Events that name no identity are stored under the plain name. The first change to work on from
them becomes that name's `Owner`, and keeps it.
"""

from datetime import date, timedelta

from opsx_host.ledger import (
    Cap,
    Dispatch,
    Opened,
    Owner,
    Report,
    Scope,
    Store,
    Submitted,
    Verdict,
    WorkItem,
)


def identity(place: str, name: str, use: int) -> str:
    """Spell an identity."""
    spelt = f"{place}/{name}" if place else name
    # A name that itself ends like a number of uses must not be taken for one.
    return spelt if use == 1 and WorkItem("", name).change == name else f"{spelt}#{use}"


def item_of(
    store: Store, plain: WorkItem, identity: str, since: float | None
) -> tuple[WorkItem, bool]:
    """Return a change's work item, and whether the ledger has it on record as the owner.

    `since` is when the last change of that name was archived, or `None` if this one does not
    exist yet and so has no earlier events.
    """
    owner = owner_of(store, plain)
    if owner == identity:
        return plain, True
    own = WorkItem(plain.project, f"./{identity}" if identity == plain.name else identity)
    if owner is None and identity == plain.name:
        return plain, False
    if owner_of(store, own):
        return own, True
    inherits = owner is None and since is not None and _has_events_since(store, plain, since)
    return plain if inherits else own, False


def owner_of(store: Store, item: WorkItem) -> str | None:
    """Return the identity of the change that a work item is on record for."""
    owners = store.history(Scope(project=item.project, item=item.name), Owner)
    return owners[0].identity if owners else None


def _has_events_since(store: Store, item: WorkItem, since: float) -> bool:
    scope = Scope(project=item.project, item=item.name)
    events = store.history(scope, Dispatch, Verdict, Report, Cap, Opened, Submitted)
    if any(event.at > since for event in events):
        return True
    next_day = date.fromtimestamp(since) + timedelta(1) if since else None
    return bool(store.totals(Scope(project=item.project, item=item.name, since=next_day)))
