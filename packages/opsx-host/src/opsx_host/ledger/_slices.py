"""What live processes hold of a work item: threads' slices of its cap, and a run's claim.

An owner is a connection, and what it holds ends with it. Only `release` opens a transaction.
"""

from collections.abc import Iterable, Sequence

from opsx_host.ledger._entries import key
from opsx_host.ledger._schema import Database, Row
from opsx_host.ledger.records import WorkItem

# A claim is a slice of no money, under this name in place of a thread's.
CLAIM = "opsx:claim"


def read(db: Database, where: str, values: Row) -> tuple[dict[str, int], set[int]]:
    """Return the live owners' slices by thread, and the owners who have died."""
    rows = db.run(f"SELECT thread, owner, amount FROM opsx_slices WHERE {where}", values)
    dead = {owner for owner in {row[1] for row in rows} if not db.alive(owner)}
    return {name: amount for name, owner, amount in rows if owner not in dead}, dead


def claimants(db: Database, where: str, values: Row) -> list[int]:
    """List the owners of claims, live or dead."""
    query = f"SELECT owner FROM opsx_slices WHERE {where} AND thread = ?"
    return [row[0] for row in db.run(query, (*values, CLAIM))]


def hold(db: Database, items: Sequence[WorkItem], thread: str, owner: int, amount: int) -> None:
    """Set a thread's slice of each work item."""
    db.run_each(
        """INSERT INTO opsx_slices VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (item, project, thread)
        DO UPDATE SET owner = excluded.owner, amount = excluded.amount""",
        [(key(item.name), key(item.project), key(thread), owner, amount) for item in items],
    )


def forget(db: Database, item: WorkItem, dead: Iterable[int]) -> None:
    """Delete what dead owners held of a work item."""
    for owner in dead:
        db.run("DELETE FROM opsx_slices WHERE item = ? AND owner = ?", (key(item.name), owner))


def release(db: Database, thread: str) -> None:
    """Delete the slices that a thread took through this connection."""
    with db.transaction():
        held = db.run("SELECT item FROM opsx_slices WHERE thread = ?", (key(thread),))
    if held:
        with db.transaction([row[0] for row in held]):
            query = "DELETE FROM opsx_slices WHERE thread = ? AND owner = ?"
            db.run(query, (key(thread), db.claim()))


def release_claim(db: Database, items: Sequence[WorkItem]) -> None:
    """Delete this connection's claims on these work items."""
    db.run_each(
        "DELETE FROM opsx_slices WHERE item = ? AND project = ? AND thread = ? AND owner = ?",
        [(key(item.name), key(item.project), CLAIM, db.claim()) for item in items],
    )
