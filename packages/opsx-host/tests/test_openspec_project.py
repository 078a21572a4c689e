"""Finding a project and its changes, ticking boxes, and the context pack."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from opsx_host.errors import UserError
from opsx_host.openspec import (
    Progress,
    Project,
    TaskGroup,
    find_project,
    is_change_name,
    only_ticks_differ,
    pack_of,
    with_ticks_of,
)

A = "openspec/changes/a"
FILES = {
    "openspec/config.yaml": "schema: spec-driven\ncontext: |\n  Python 3.11\n  Café\n",
    f"{A}/proposal.md": "## Why\n- [x] breaking\n",
    f"{A}/design.md": "Cookies.\n",
    f"{A}/specs/auth/spec.md": "SHALL log in\n",
    f"{A}/specs/caf\u00e9/spec.md": "SHALL brew\n",
    f"{A}/tasks.md": "- [ ] 1.1 one\n- [ ] 1.2 two\n",
}
SCHEMA = """
name: split
version: 1
artifacts:
  - {id: notes, generates: research.md, description: d, template: t.md}
  - {id: work, generates: "work/**/*.md", description: d, template: t.md}
apply: {requires: [work], tracks: "work/**/*.md"}
"""


def build(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Project(root)


def pack(project):
    return pack_of(project, project.change("a"))


@pytest.fixture
def project(tmp_path):
    return build(tmp_path / "project", FILES)


def test_the_root_is_the_nearest_folder_that_openspec_has_set_up(project, tmp_path):
    package = project.root / "src" / "openspec"
    package.mkdir(parents=True)

    assert find_project(package) == project
    assert find_project(tmp_path) is None


def test_archived_changes_stray_files_and_lone_scratchpads_are_no_changes(project):
    strays = ("archive/2026-01-01-old/tasks.md", "README.md", "ghost/scratchpad.md", "By_Hand/x.md")
    build(project.changes_dir, dict.fromkeys(strays, ""))

    assert project.names() == ["By_Hand", "a"]
    assert not project.change("ghost").exists
    assert project.change("absent").progress() == Progress(0, 0)


@pytest.mark.parametrize("name", ["", "..", "../x", "a/b", "a\\b", "archive", "x" * 300, "a\0"])
def test_a_name_that_leads_elsewhere_is_refused(project, name):
    assert not is_change_name(name)
    with pytest.raises(UserError, match="cannot name a change"):
        project.change(name)


def test_new_names_are_kebab_case():
    names = ["add-2fa", "2fa", "Add", "a--b", "a-", "a_b", "a\n"]
    assert list(filter(is_change_name, names)) == ["add-2fa", "2fa"]


@pytest.mark.parametrize(
    ("path", "name"),
    [
        (f"{A}/specs/new/spec.md", "a"),
        (f"src/../{A}/tasks.md", "a"),
        ("shortcut/design.md", "a"),
        ("openspec/changes/new/proposal.md", "new"),
        (f"{A}/../../config.yaml", None),
        ("openspec/changes/archive/old/tasks.md", None),
        ("openspec/changes", None),
        ("loop/x", None),
    ],
)
def test_a_path_belongs_to_the_change_that_it_really_leads_to(project, path, name):
    (project.root / "shortcut").symlink_to(A)
    (project.root / "loop").symlink_to("loop")

    assert project.change_at(project.root / path) == (name and project.change(name))


def test_a_custom_schema_names_the_task_lists_and_more_documents(project):
    build(project.root, {"openspec/schemas/split/schema.yaml": SCHEMA})
    change = project.change("a")
    assert change.is_task_file(Path(A, "tasks.md"))
    extra = {"work/x/1.md": "- [x] w", "research.md": "r", "other.md": "", "scratchpad.md": "s"}
    build(change.path, {".openspec.yaml": "schema: split", **extra})

    assert change.progress() == Progress(1, 1)
    assert change.is_task_file(change.path / "work/x/1.md")
    assert not change.is_task_file(change.path / "tasks.md")
    paths = {document.path for document in change.documents()}
    assert paths - FILES.keys() == {f"{A}/research.md", f"{A}/work/x/1.md"}

    build(project.root, {"openspec/schemas/split/schema.yaml": SCHEMA.replace("work/", "else/")})
    assert change.progress() == Progress(0, 2)


@pytest.mark.parametrize(
    "config", ["schema: x", "context: ~", "context: [", "- a", "[" * 5000, "\0"]
)
def test_without_a_readable_context_project_md_is_used(project, config):
    build(project.root, {"openspec/config.yaml": config, "openspec/project.md": "Older\r\n"})

    assert project.context() == "Older"


@pytest.mark.parametrize(
    ("after", "same"),
    [
        ("\ufeff- [x] a\r\n1. [~] b", True),
        ("- [x] a, partly\n1. [ ] b\n", False),
        ("- [x] a\n", False),
        ("- [ ] a\n1. [ ] b\nnote\n", False),
    ],
)
def test_only_boxes_may_differ(after, same):
    assert only_ticks_differ("- [ ] a\n1. [ ] b\n", after) is same


def test_undoing_an_edit_keeps_the_ticks_of_tasks_that_were_not_reworded():
    tasks = ["1.1 moved", "1.2 remark", "1.3 all of it", "twin", "twin", "deleted", "reopened"]

    def listed(marks):
        return "".join(f"- [{mark}] {text}\r\n" for mark, text in zip(marks, tasks, strict=True))

    after = (
        "- [x] 1.2 remark (see a.py)\n- [x] 1.3 some of it\n- [x] twin\n- [ ] twin\n"
        "- [ ] reopened\n- [x] invented\n* [x] 1.1 moved\n"
    )

    assert with_ticks_of(listed("     xx"), after) == listed("xx x x ")


def test_the_pack_is_the_same_across_folders_line_ends_order_accents_and_ticks(project, tmp_path):
    other = {
        name.replace("\u00e9", "e\u0301"): "\ufeff"
        + text.replace("\n", "\r\n").replace("[ ]", "[X]")
        for name, text in reversed(FILES.items())
    }
    elsewhere = build(tmp_path / "elsewhere", {**other, f"{A}/scratchpad.md": "- a note"})

    assert pack(elsewhere) == pack(project)
    for text in ("Python 3.11\nCafé", "- [x] breaking", "Cookies.", "SHALL brew", "- [ ] 1.2 two"):
        assert text in pack(project)


@pytest.mark.parametrize("seed", ["1", "2"])
def test_the_pack_is_the_same_under_any_hash_seed(project, seed):
    script = "from opsx_host.openspec import *; p = Project('.'); "
    script += "print(ascii(pack_of(p, p.change('a'))))"
    env = {**os.environ, "PYTHONHASHSEED": seed}

    printed = subprocess.check_output([sys.executable, "-c", script], cwd=project.root, env=env)

    assert printed.decode().strip() == ascii(pack(project))


@pytest.mark.parametrize(
    "linked",
    [f"{A}/tasks.md", f"{A}/specs/auth", f"{A}/specs", A, "openspec/config.yaml", "openspec"],
)
def test_nothing_is_inlined_through_a_link_that_leaves_the_project(project, tmp_path, linked):
    private = dict.fromkeys((*FILES, "openspec/project.md"), "context: PRIVATE\n# PRIVATE")
    outside = build(tmp_path / "outside", private).root
    (project.root / linked).rename(tmp_path / "moved")
    (project.root / linked).symlink_to(outside / linked)
    if "openspec" in Path(linked).parts[-2:-1]:
        (project.root / "openspec/project.md").symlink_to(outside / "openspec/project.md")

    assert "PRIVATE" not in pack(project)


def test_a_link_within_the_project_is_followed_and_a_loop_ends(project):
    build(project.root, {"docs/spec.md": "SHARED"})
    (project.root / A / "specs/shared").symlink_to(project.root / "docs")
    (project.root / A / "specs/loop").symlink_to(".")

    assert pack(project).count("SHARED") == 1


@pytest.mark.parametrize(
    "content", [b"caf\xe9", b"a\0b", b"x" * 2_000_001], ids=["latin-1", "binary", "huge"]
)
def test_a_file_that_is_no_text_or_is_huge_is_only_named(project, content):
    build(project.root, {f"{A}/design.md": content})

    assert f'<opsx-file path="{A}/design.md" omitted=' in pack(project)


def test_the_digest_ignores_ticks_line_ends_other_files_and_archiving(project, tmp_path):
    saved = {
        name.replace(A, "openspec/changes/archive/2026-02-01-a"): "\ufeff"
        + text.replace("\n", "\r\n").replace("[ ]", "[x]")
        for name, text in FILES.items()
    }
    other = build(tmp_path / "other", {**saved, "openspec/changes/archive/2026-01-01-a/x.md": ""})
    archived = other.archived_change("a")
    extra = ("checks.md", "opsx-receipt.json")
    build(archived.path, {**dict.fromkeys(extra, "{}"), ".openspec.yaml": "created: 2026-01-01"})
    archived.scratchpad.append("facts", "coder", "a note")

    assert archived.digest() == project.change("a").digest()
    assert (archived.name, archived.progress()) == ("a", Progress(2, 2))
    assert project.archived_change("a") is None


def test_each_edit_of_the_plan_gives_a_new_digest(project):
    change = project.change("a")
    edits = [
        ("proposal.md", "## Why\n- [ ] breaking\n"),
        ("tasks.md", "- [ ] 1.1 one\n"),
        ("specs/new/spec.md", ""),
        ("design.md", b"caf\xe9"),
        ("design.md", b"caf\xe8"),
        (".openspec.yaml", "schema: other"),
        (".openspec.yaml", "schema: other\nskip_specs: true"),
    ]
    digests = {change.digest()}
    for name, content in edits:
        build(change.path, {name: content})
        digests.add(change.digest())

    assert len(digests) == len(edits) + 1


def test_only_the_plan_and_the_receipt_are_artifacts(project):
    change = project.change("a")
    (change.path / "design.md").unlink()
    (project.root / "shortcut").symlink_to(f"{A}/tasks.md")
    plan = ["design.md", "specs/x/y.png", ".openspec.yaml", "opsx-receipt.json", "x/../tasks.md"]
    others = ["checks.md", "scratchpad.md", "notes/tasks.md", "../b/tasks.md", ".", "\0"]

    assert [name for name in plan + others if change.is_artifact(Path(A, name))] == plan
    assert change.is_artifact(project.root / "shortcut")


def test_the_receipt_is_no_document_even_if_the_schema_takes_every_file(project):
    build(
        project.root, {"openspec/schemas/split/schema.yaml": SCHEMA.replace("research.md", "'*'")}
    )
    files = {".openspec.yaml": "schema: split", "opsx-receipt.json": "RECEIPT", "x.json": "OTHER"}
    build(project.root / A, files)

    assert "OTHER" in pack(project)
    assert "RECEIPT" not in pack(project)


@pytest.mark.parametrize(
    ("proposal", "why"),
    [
        ("# T\r\nIntro\r\n## why\r\n\r\nOne.\r\n\r\nTwo.\r\n## What\r\nx", "One.\n\nTwo."),
        ("# T\n<!-- hint -->\n## 为什么\nOne\nline.\n\nTwo.", "One\nline."),
        ("", ""),
    ],
)
def test_why_is_its_section_or_the_first_paragraph(project, proposal, why):
    assert build(project.root, {f"{A}/proposal.md": proposal}).change("a").why() == why


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("# nothing", []),
        ("depends_on:", []),
        ("depends_on: b", ["b"]),
        ("depends_on: b, c，d,", ["b", "c", "d"]),
        ("\ufeffdepends_on:\r\n  - b\r\n  - 'c'\r\n  - b\r\n", ["b", "c"]),
    ],
)
def test_dependencies_are_read_as_people_write_them(project, text, names):
    assert project.change("a").depends_on() == []
    assert build(project.root, {f"{A}/.openspec.yaml": text}).change("a").depends_on() == names


@pytest.mark.parametrize(
    "text", ["depends_on: [", "- b", "depends_on: {b: c}", "depends_on: [[b]]", "depends_on: ../b"]
)
def test_senseless_dependencies_are_refused_with_the_file(project, text):
    with pytest.raises(UserError, match=f"{A}/.openspec.yaml"):
        build(project.root, {f"{A}/.openspec.yaml": text}).change("a").depends_on()


def test_tasks_are_grouped_by_heading(project):
    tasks = "- [x] a\r\n## 1. One\r\n- [ ] b\r\n### Sub\r\n- [X] c\r\n1. [~] d\r\n## Empty\r\n"
    change = build(project.root, {f"{A}/tasks.md": tasks}).change("a")

    assert change.task_groups() == [
        TaskGroup("", (), 1),
        TaskGroup("1. One", ("b", "d"), 1),
        TaskGroup("Empty", (), 0),
    ]
    assert change.progress() == Progress(2, 4)
