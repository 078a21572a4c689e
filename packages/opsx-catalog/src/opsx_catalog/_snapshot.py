"""Scores and list prices per model, condensed from a whole catalogue, and their file."""

import datetime
import functools
import json
import os
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

import attrs

from ._data import DATA_DIR
from ._errors import CatalogError
from ._loose_json import as_number
from ._tiers import Cuts

SNAPSHOT_FILE = "snapshot.json"
# Covers the spelling of canonical keys as well as the layout.
_FORMAT = 1


@attrs.frozen(kw_only=True)
class Snapshot:
    """What a catalogue said on one day, by canonical key."""

    date: datetime.date
    source: str
    credit: str
    cuts: Cuts
    scores: Mapping[str, float] = attrs.field(repr=False)
    """The lowest `int` of any row of the model, or of a later revision in its generation."""
    prices: Mapping[str, float] = attrs.field(repr=False)
    """The median of the non-zero list prices, input plus output."""


@functools.cache
def bundled_snapshot() -> Snapshot:
    """Return the snapshot that ships with the package."""
    return load_snapshot(DATA_DIR / SNAPSHOT_FILE)


def dump_snapshot(snapshot: Snapshot, path: Path) -> None:
    """Write a snapshot so that no reader ever sees half of it."""
    document = {
        "format": _FORMAT,
        "date": snapshot.date.isoformat(),
        "source": snapshot.source,
        "credit": snapshot.credit,
        "cuts": attrs.asdict(snapshot.cuts),
        "scores": dict(snapshot.scores),
        "prices": dict(snapshot.prices),
    }
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", "utf-8")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CatalogError(str(path), f"cannot be written: {error.strerror}") from error


def load_snapshot(path: Path) -> Snapshot:
    """Read what `dump_snapshot` wrote. A missing or damaged file is a `CatalogError`."""
    document = read_json(path)
    try:
        return _structure(document)
    except CatalogError as error:
        raise CatalogError(f"{path}: {error.place}", error.problem) from None


def read_json(path: Path) -> object:
    """Parse a JSON file, naming it in any error."""
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise CatalogError(str(path), f"cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise CatalogError(str(path), f"is not JSON: {error}") from error


def _structure(document: object) -> Snapshot:
    if not isinstance(document, dict):
        raise CatalogError.expected("top level", "an object", document)
    if document.get("format") != _FORMAT:
        raise CatalogError.expected("format", str(_FORMAT), document.get("format"))
    return Snapshot(
        date=_date(document.get("date")),
        source=_text(document.get("source"), "source"),
        credit=_text(document.get("credit"), "credit"),
        cuts=_cuts(document.get("cuts")),
        scores=MappingProxyType(_amounts(document.get("scores"), "scores")),
        prices=MappingProxyType(_amounts(document.get("prices"), "prices")),
    )


def _text(value: object, place: str) -> str:
    if not isinstance(value, str):
        raise CatalogError.expected(place, "a string", value)
    return value


def _date(value: object) -> datetime.date:
    try:
        return datetime.date.fromisoformat(str(value))
    except ValueError:
        raise CatalogError.expected("date", "YYYY-MM-DD", value) from None


def _cuts(value: object) -> Cuts:
    amounts = _amounts(value, "cuts")
    cuts = [amounts[tier] for tier in attrs.fields_dict(Cuts) if tier in amounts]
    if len(cuts) < len(attrs.fields(Cuts)) or cuts != sorted(cuts, reverse=True):
        raise CatalogError("cuts", "expected top, high, mid and low, in falling order")
    return Cuts(*cuts)


def _amounts(value: object, place: str) -> dict[str, float]:
    if not isinstance(value, dict):
        raise CatalogError.expected(place, "an object of numbers", value)
    amounts = {}
    for key, entry in value.items():
        amount = as_number(entry)
        if amount is None or amount < 0:
            raise CatalogError.expected(f"{place}.{key}", "a number of at least 0", entry)
        amounts[key] = amount
    return amounts
