"""Which store the environment names."""

from collections.abc import Mapping

from opsx_host.ledger._sqlite import Sqlite
from opsx_host.ledger._store import SqlStore
from opsx_host.places import Places


def open_ledger(places: Places, env: Mapping[str, str]) -> SqlStore:
    """Open the ledger for a command."""
    return SqlStore(Sqlite(places.ledger))
