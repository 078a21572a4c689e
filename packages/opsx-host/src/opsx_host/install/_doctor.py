"""The checks of `opsx doctor`."""

import os
import re
from collections.abc import Collection, Iterator

from opsx_host.install._agent_files import check_agents
from opsx_host.install._ledger_check import check_ledger
from opsx_host.install._openspec import check_openspec
from opsx_host.install._plugin_folder import is_current
from opsx_host.openspec import find_project
from opsx_host.picking import Picker, Settings, diagnostic_text, project_loosenings, sentinels
from opsx_render import Check, Notice, Voice

_TESTED_OMP_VERSIONS = ("18.2.3", "18.3.4")


def local_checks(settings: Settings, skills: Collection[str] | None) -> list[Check]:
    """Check all that needs no run of omp. `skills` are those that omp loaded, if it has said."""
    return [
        *check_config(settings),
        *check_openspec(settings.paths.cwd, skills),
        *_suggest_checks(settings),
        *check_agents(settings.paths.cwd),
        check_ledger(settings.paths, os.environ),
    ]


def _suggest_checks(settings: Settings) -> Iterator[Check]:
    has_none = not settings.config.checks and not settings.loaded.checks_unreadable
    if has_none and find_project(settings.paths.cwd):
        yield Check("checks", "warn", Notice("init.no_checks"), Notice("init.no_checks_fix"))


def check_omp(version: str) -> Check:
    """Check the host's version, as `omp --version` prints it."""
    found = re.search(r"(\d+\.\d+\.)\d+", version)
    if found and any(tested.startswith(found[1]) for tested in _TESTED_OMP_VERSIONS):
        return Check("omp", "ok", Notice("doctor.omp", version=found[0]))
    finding = Notice("doctor.omp_untested", version=version.strip(), tested=_TESTED_OMP_VERSIONS)
    return Check(
        "omp", "warn", finding, Notice("doctor.omp_update", version=_TESTED_OMP_VERSIONS[-1])
    )


def check_plugin(settings: Settings, *, linked: bool) -> Check:
    """Check that omp has the plugin linked, and that its files are this version's."""
    if linked and is_current(settings.paths):
        return Check("plugin", "ok", Notice("doctor.linked", path=settings.paths.plugin))
    finding = Notice("doctor.stale" if linked else "doctor.not_linked")
    return Check("plugin", "fail", finding, Notice("doctor.reinstall"))


def check_config(settings: Settings) -> Iterator[Check]:
    """Check `opsx.yml` and the stored scores."""
    voice = Voice(settings.language)
    for diagnostic in settings.loaded.diagnostics:
        finding = Notice("doctor.config", diagnostic=diagnostic_text(voice, diagnostic))
        ignored = diagnostic.severity == "error"
        yield Check("config", "fail" if ignored else "warn", finding, Notice("doctor.config_fix"))
    if not settings.loaded.diagnostics:
        key = "config_ok" if settings.loaded.files else "config_none"
        yield Check("config", "ok", Notice(f"picking.{key}", files=settings.loaded.files))
    if settings.snapshot_problem:
        yield Check("scores", "warn", settings.snapshot_problem, Notice("doctor.snapshot_fix"))


def check_models(picker: Picker) -> Iterator[Check]:
    """Show how each provider is taken to bill and what the project loosens; check the sentinels."""
    classes = {c.provider: c.billing for c in picker.available.candidates.values()}
    if not classes:
        yield Check("models", "fail", Notice("picking.no_models"), Notice("doctor.login"))
    for provider, billing in sorted(classes.items()):
        label = Notice(f"choices.billing_{billing}")
        finding = Notice("doctor.billing", provider=provider, billing=label)
        if billing == "standard":
            yield Check("billing", "warn", finding, Notice("doctor.billing_fix"))
        else:
            yield Check("billing", "ok", finding)
    for loosening in project_loosenings(picker):
        finding = Notice("doctor.loosened", changes=loosening)
        fix = Notice("doctor.loosened_fix", files=picker.available.settings.project_files)
        yield Check("project", "warn", finding, fix)
    for model, live in sentinels(picker).items():
        if live:
            yield Check("sentinel", "ok", Notice("doctor.sentinel", model=model))
        else:
            finding = Notice("picking.sentinel_drift", model=model)
            yield Check("sentinel", "fail", finding, Notice("doctor.sentinel_fix"))
