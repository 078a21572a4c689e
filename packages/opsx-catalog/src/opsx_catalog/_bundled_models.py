"""Every provider's rows, for picking with no omp at hand.

They have their own file, which is opened only on request, and nothing of it is kept.
"""

import difflib
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs

from ._data import DATA_DIR
from ._errors import CatalogError
from ._models import HostModel, Prices
from ._providers import provider_id

MODELS_FILE = "models.json"


def bundled_providers() -> tuple[str, ...]:
    """Return the ids of the providers that have bundled rows."""
    return tuple(_read())


def bundled_models(providers: Iterable[str] | None = None) -> tuple[HostModel, ...]:
    """Return the rows of the named providers, or of all. An unknown name is a `CatalogError`."""
    rows = _read()
    wanted = list(rows) if providers is None else [provider_id(name, rows) for name in providers]
    for provider in wanted:
        if provider not in rows:
            close = difflib.get_close_matches(provider, rows, n=1, cutoff=0.8)
            close = close or [other for other in rows if provider in other.split("-")]
            hint = f"; did you mean {' or '.join(close)}?" if close else ""
            raise CatalogError(provider, f"no such provider in the bundled catalogue{hint}")
    return tuple(
        _to_model(provider, row) for provider in dict.fromkeys(wanted) for row in rows[provider]
    )


def dump_models(models: Iterable[HostModel], path: Path) -> None:
    """Write the rows one to a line and sorted, so that an update makes a readable diff."""
    lines: defaultdict[str, list[str]] = defaultdict(list)
    for model in sorted(models, key=lambda model: (model.provider, model.id)):
        row = json.dumps(_to_row(model), separators=(",", ":"), ensure_ascii=False)
        lines[model.provider].append(row)
    blocks = (
        f"{json.dumps(provider)}:[\n" + ",\n".join(rows) + "\n]" for provider, rows in lines.items()
    )
    path.write_text("{\n" + ",\n".join(blocks) + "\n}\n", encoding="utf-8")


def _read() -> dict[str, list[list[Any]]]:
    rows: dict[str, list[list[Any]]] = json.loads((DATA_DIR / MODELS_FILE).read_bytes())
    return rows


def _to_row(model: HostModel) -> tuple[object, ...]:
    """Give the columns of the file. Scores are left to the snapshot."""
    return (
        model.id,
        model.name,
        tuple(round(price, 6) for price in attrs.astuple(model.prices)),
        model.context_window,
        " ".join(model.efforts),
        model.image_input,
        model.supports_tools,
        model.maker,
        model.output_limit,
    )


def _to_model(provider: str, row: list[Any]) -> HostModel:
    id, name, prices, context_window, efforts, image_input, tools, maker, output_limit = row
    return HostModel(
        provider=provider,
        id=id,
        name=name,
        prices=Prices(*prices),
        context_window=context_window,
        efforts=tuple(efforts.split()),
        image_input=image_input,
        supports_tools=tools,
        maker=maker,
        output_limit=output_limit,
    )
