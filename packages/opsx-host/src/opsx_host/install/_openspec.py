"""Checks that OpenSpec's command and skills are there for the agents."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from opsx_host.openspec import find_project, global_settings
from opsx_host.paths import Paths
from opsx_render import Check, Notice

# Each skill, with the OpenSpec workflow that installs it.
_SKILLS = {"openspec-propose": "propose", "openspec-apply-change": "apply"}
# omp also loads the skills of these other tools.
_TOOL_FOLDERS = (".omp", ".claude", ".agent", ".agents", ".codex", ".github", ".opencode")


def check_openspec(cwd: Path, skills: Collection[str] | None) -> list[Check]:
    """Check the CLI and the two skills. `skills` are those that omp loaded, if it has said."""
    project = find_project(cwd)
    if project is None:
        return [Check("openspec", "ok", Notice("doctor.openspec_none"))]
    checks = [_check_cli(), _check_skills(cwd, project.code_root, skills)]
    if store := project.store():
        finding = Notice("doctor.openspec_store", store=store)
        checks.append(Check("openspec", "warn", finding, Notice("doctor.openspec_store_fix")))
    return checks


def _check_cli() -> Check:
    if path := shutil.which("openspec"):
        return Check("openspec", "ok", Notice("doctor.openspec_cli", path=path))
    finding = Notice("doctor.openspec_missing")
    return Check("openspec", "fail", finding, Notice("doctor.openspec_install"))


def _check_skills(cwd: Path, root: Path, loaded: Collection[str] | None) -> Check:
    on_disk = _skills_on_disk(cwd)
    present = on_disk if loaded is None else loaded
    missing = tuple(name for name in _SKILLS if name not in present)
    if not missing:
        return Check("skills", "ok", Notice("doctor.skills", names=tuple(_SKILLS)))
    if on_disk.issuperset(missing):
        finding = Notice("doctor.skills_not_loaded", names=missing)
        return Check("skills", "fail", finding, Notice("doctor.skills_enable"))
    settings = global_settings()
    fix = Notice("doctor.skills_init", root=root)
    workflows = settings.get("workflows")
    if not isinstance(workflows, list):
        workflows = []
    left_out = any(_SKILLS[name] not in workflows for name in missing)
    if settings.get("profile") == "custom" and left_out:
        fix = Notice("doctor.skills_profile", then=fix)
    if settings.get("delivery") == "commands":
        fix = Notice("doctor.skills_delivery", then=fix)
    return Check("skills", "fail", Notice("doctor.skills_missing", names=missing), fix)


def _skills_on_disk(cwd: Path) -> set[str]:
    """Name those of the two skills that are in a folder from which omp loads skills."""
    homes = [Paths.outside_omp(cwd, os.environ).agent_dir]
    for folder in (cwd, *cwd.parents):
        homes += [folder / tool for tool in _TOOL_FOLDERS]
        if os.path.lexists(folder / ".git"):
            break
    files = ((name, home / "skills" / name / "SKILL.md") for home in homes for name in _SKILLS)
    return {name for name, path in files if os.access(path, os.R_OK)}
