"""Where a command outside omp gets its models and quota."""

import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import attrs

import opsx_catalog as catalog
from opsx_host import omp
from opsx_host.errors import UsageError
from opsx_host.paths import Paths
from opsx_host.picking import AvailableModels, Conditions, OutageFile, Settings
from opsx_render import Notice

_EXAMPLE_PROVIDERS = ("openai-codex", "zai", "deepseek")
_MOST_MEGABYTES = 64

_Parsed = TypeVar("_Parsed")


@attrs.frozen
class Sources:
    """The options that name models and usage."""

    providers: Sequence[str] = ()
    models: Path | None = None
    usage: Path | None = None

    def available(self, paths: Paths) -> tuple[AvailableModels, list[Notice]]:
        """Build the market from the first source that applies, with any warnings about it."""
        warnings = []
        reports = read_file(self.usage, catalog.read_usage) if self.usage else None
        if self.models:
            models = _narrowed(read_file(self.models, catalog.read_models), self.providers)
        elif self.providers:
            models = _bundled(self.providers)
        elif omp.installed() and (models := ask_omp("models", catalog.read_models)):
            try:
                reports = ask_omp("usage", catalog.read_usage) if reports is None else reports
            except omp.OmpError as error:
                warnings.append(Notice("picking.no_usage", problem=error.problem))
        else:
            models = _bundled(_EXAMPLE_PROVIDERS)
            warnings.append(Notice("picking.example", providers=_EXAMPLE_PROVIDERS))
        return available_of(paths, models, reports or ()), warnings


def available_of(
    paths: Paths, models: tuple[catalog.HostModel, ...], reports: tuple[catalog.UsageReport, ...]
) -> AvailableModels:
    """Build a market outside omp, where keys cannot be compared."""
    settings = Settings.load(paths, {model.provider for model in models})
    speed = settings.config.speed_aware
    conditions = Conditions(
        models=models,
        now=time.time(),
        reports=reports,
        outages=OutageFile(paths.outages).read(),
        # The providers whose billing depends on the credential report usage only under OAuth.
        oauth=frozenset(report.provider for report in reports),
        speeds=catalog.SpeedReader(paths.agent_db).read(speed.min_samples) if speed.enabled else {},
    )
    return AvailableModels(settings, conditions)


def ask_omp(command: str, parse: Callable[[object], _Parsed]) -> _Parsed:
    """Read the JSON of one of omp's commands. Output of the wrong shape is omp's failure too."""
    try:
        return parse(omp.ask(command))
    except catalog.CatalogError as error:
        problem = Notice("doctor.omp_failed", command=command, error=error)
        raise omp.OmpError(problem, Notice("doctor.omp_retry")) from error


def read_file(path: Path, parse: Callable[[object], _Parsed]) -> _Parsed:
    """Read a JSON file that the user named."""
    most = _MOST_MEGABYTES << 20
    try:
        with path.open("rb") as file:
            content = file.read(most + 1)
        if len(content) > most:
            too_large = Notice("picking.too_large", limit=_MOST_MEGABYTES)
            raise UsageError("picking.unreadable", path=path, error=too_large)
        return parse(json.loads(content))
    except json.JSONDecodeError as error:
        not_json = Notice("picking.not_json", error=error)
        raise UsageError("picking.unreadable", path=path, error=not_json) from error
    except OSError as error:
        raise UsageError("picking.unreadable", path=path, error=error.strerror) from error
    except (ValueError, RecursionError, catalog.CatalogError) as error:
        raise UsageError("picking.unreadable", path=path, error=error) from error


def _bundled(providers: Sequence[str]) -> tuple[catalog.HostModel, ...]:
    return _narrowed(catalog.bundled_models(), providers)


def _narrowed(
    models: tuple[catalog.HostModel, ...], providers: Sequence[str]
) -> tuple[catalog.HostModel, ...]:
    known = sorted({model.provider for model in models})
    wanted = {catalog.provider_id(name, known) for name in providers}
    if unknown := sorted(wanted.difference(known)):
        raise UsageError("picking.unknown_provider", provider=unknown, known=known)
    return tuple(model for model in models if not wanted or model.provider in wanted)
