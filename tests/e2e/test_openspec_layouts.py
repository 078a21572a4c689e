"""Roots, nested changes, rules and delta specs, against the OpenSpec CLI."""

import json
from pathlib import Path

import pytest

from harness import toolchain
from opsx_host.openspec import find_project, pack_of

CONFIG = """
schema: spec-driven
rules:
  proposal: [Name a rollback plan, ""]
  specs: [Voided by the next, {not: text}]
  design: Not a list
  tasks:
    - 每项任务不超过两小时
  unknown: [For no artifact]
operations:
  apply: {guidance: [Run the linter]}
  archive: {guidance: [Only when archiving]}
"""
WHY = "Customers cannot get their money back without writing to support first."
PROPOSAL = f"## Why\n{WHY}\n\n## What Changes\n- Refunds\n"
BODY = "It SHALL work.\n\n#### Scenario: Works\n- **WHEN** asked\n- **THEN** it works\n\n"
DELTA = (
    f"\ufeff## added requirements\n### requirement:  Refund `now` ##\n{BODY}"
    "````\n```\n### Requirement: Fenced\n````\n"
    f"## MODIFIED Requirements\n### Requirement: Use C#\n{BODY}"
    "## REMOVED Requirements\n* `### Requirement: Cheques`\n"
    "## RENAMED Requirements\n- FROM: `### Requirement: Old`\n- TO: `### Requirement: New`\n"
    "## Notes\n### Requirement: Stray\n"
).replace("\n", "\r\n")


@pytest.fixture
def world(omp_once, monkeypatch):
    monkeypatch.setenv("HOME", str(omp_once.home))
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return omp_once


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def test_a_folder_that_groups_changes_is_no_change(world):
    files = [
        *("billing/add-refunds/proposal.md", "billing/.DS_Store", "fresh/one/.openspec.yaml"),
        *("deep/a/b/c/tasks.md", "too-deep/a/b/c/d/tasks.md", "deltas/one/specs/x/y.txt"),
        *("own/README.md", "own/one/tasks.md", "specs-only/specs/tasks.md", "notes/a/b.md"),
        *("marked/.openspec.yaml", "marked/one/tasks.md", "hidden/.old/tasks.md"),
    ]
    save(world.project / "openspec/changes", dict.fromkeys(files, "schema: spec-driven\n"))

    listed = world.openspec("list", "--json").json()["changes"]

    names = find_project(world.project).names()
    assert names == sorted(change["name"] for change in listed if "nested" not in change)
    assert {change["name"] for change in listed} - {*names} == {
        "billing",
        "fresh",
        "deep",
        "deltas",
    }


def test_the_root_is_the_one_that_the_cli_resolves(world):
    store, world.project = world.home / "openspec/specs", world.home / "src/plain"
    world.project.mkdir(parents=True)
    world.openspec("store", "setup", "team", "--path", store, "--no-init-git", "--json").check()
    save(store, {"openspec/changes/shared/proposal.md": PROPOSAL})

    def root():
        theirs = json.loads(world.openspec("list", "--json").stdout).get("root")
        ours = find_project(world.project)
        if theirs:
            assert (ours.root, ours.code_root) == (Path(theirs["path"]), world.project)
        return theirs and ours.root

    assert (root(), find_project(world.project)) == (None, None)
    world.openspec("config", "set", "defaultStore", "team").check()
    assert root() == store
    save(world.project, {"openspec/config.yaml": "store: unknown\n"})
    assert (root(), find_project(world.project).names()) == (None, [])
    save(world.project, {"openspec/config.yaml": "store: team\n"})
    assert root() == store
    project = find_project(world.project)
    assert project.names() == ["shared"]
    assert "in an OpenSpec store" in pack_of(project, project.change("shared"))
    (world.project / "openspec/changes").mkdir()
    assert root() == world.project


def test_the_pack_has_the_rules_and_guidance_that_the_cli_gives(world):
    save(world.project / "openspec", {"config.yaml": CONFIG})
    project = find_project(world.project)
    change = project.change("a")
    metadata = "schema: spec-driven\nskip_specs: true\n"
    save(change.path, {".openspec.yaml": metadata, "proposal.md": WHY, "tasks.md": "1. [ ] one"})
    theirs = []
    for step in ("proposal", "specs", "design", "tasks", "apply"):
        reply = world.openspec("instructions", step, "--change", "a", "--json").json()
        theirs += reply.get("rules", []) + reply.get("operationGuidance", [])

    pack = pack_of(project, change)

    assert [line[2:] for line in pack.splitlines() if line.startswith("- ")] == theirs
    assert len(theirs) == 3
    assert "sets skip_specs" in pack
    save(change.path, {"tasks.md": "1. [x] one"})
    assert pack_of(project, change) == pack


def test_requirements_are_named_as_the_cli_names_them(world):
    changes = world.project / "openspec/changes"
    save(changes / "a", {"proposal.md": PROPOSAL, "specs/billing/refunds/spec.md": DELTA})
    save(changes / "a", dict.fromkeys(("specs/spec.md", "specs/other/notes.md"), DELTA))
    dist = next(toolchain.TOOLS.glob("openspec/node_modules/@fission-ai/openspec/dist"))
    script = f"""
        import {{ parseDeltaSpec }} from "{dist}/core/parsers/requirement-blocks.js";
        const plan = parseDeltaSpec({json.dumps(DELTA)});
        const blocks = [...plan.added, ...plan.modified].map((block) => block.name);
        const renamed = plan.renamed.flatMap(Object.values);
        console.log(JSON.stringify([...blocks, ...plan.removed, ...renamed]));
    """

    names = world.run("bun", "-e", script).json()

    ours = find_project(world.project).change("a").requirements()
    assert ours == {("billing/refunds", name) for name in names}
    assert len(ours) == 5


def test_a_receipt_and_dependencies_pass_validation_and_are_archived(world):
    save(world.project / "openspec", {"config.yaml": "schema: spec-driven\n"})
    project = find_project(world.project)
    change = project.change("a")
    files = {
        ".openspec.yaml": "schema: spec-driven\ndepends_on: [b]\n",
        "proposal.md": PROPOSAL,
        "tasks.md": "- [x] 1.1 one\n",
        "specs/refunds/spec.md": f"## ADDED Requirements\n### Requirement: Refund\n{BODY}",
        change.receipt_path.name: "{}",
    }
    save(change.path, files)
    digest = change.digest()

    world.openspec("status", "--change", "a", "--json").check()
    world.openspec("validate", "a", "--strict", "--json").check()
    world.openspec("archive", "a", "--yes", "--json").check()

    archived = project.archived_change("a")
    assert (archived.digest(), archived.receipt_path.read_text()) == (digest, "{}")
    assert (archived.depends_on(), archived.why()) == (["b"], WHY)
