"""Regenerate the bundled snapshot and rows from omp's models.json."""

import argparse
import datetime
import sys
from collections.abc import Sequence
from pathlib import Path

from ._bundled_models import MODELS_FILE, dump_models
from ._data import DATA_DIR
from ._errors import CatalogError
from ._models import read_models
from ._providers import BUILT_IN
from ._snapshot import SNAPSHOT_FILE, dump_snapshot, read_json
from ._snapshot_build import build_snapshot

_PACKAGE = "@oh-my-pi/pi-catalog"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    parser = argparse.ArgumentParser(prog="python -m opsx_catalog", description=__doc__)
    parser.add_argument("models", metavar="MODELS_JSON", type=Path, help=f"from {_PACKAGE}/src")
    parser.add_argument("--source", help="default: the npm package and its version")
    parser.add_argument("--date", type=datetime.date.fromisoformat, default=datetime.date.today())
    parser.add_argument("--output", type=Path, default=DATA_DIR, help="default: the package's data")
    args = parser.parse_args(argv)
    try:
        models = read_models(read_json(args.models))
        snapshot = build_snapshot(models, args.date, args.source or _source_of(args.models))
        dump_snapshot(snapshot, args.output / SNAPSHOT_FILE)
        dump_models(models, args.output / MODELS_FILE)
    except (CatalogError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(f"{len(models)} rows, {len(snapshot.scores)} scores, {len(snapshot.prices)} prices")
    if unclassed := sorted({model.provider for model in models} - BUILT_IN):
        print(f"no billing class in providers.toml: {', '.join(unclassed)}", file=sys.stderr)
    return 0


def _source_of(models: Path) -> str:
    manifest = models.resolve().parent.parent / "package.json"
    package = read_json(manifest) if manifest.is_file() else None
    if isinstance(package, dict) and package.get("name") == _PACKAGE:
        return f"{_PACKAGE} {package.get('version')}"
    return models.name


if __name__ == "__main__":
    sys.exit(main())
