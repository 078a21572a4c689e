"""Who may write what, and when a change may be archived."""

import shutil

import pytest

from opsx_host.session import effects, events

TASKS = "- [ ] 1.1 Write it\n- [ ] 1.2 Test it\n"
TICKED = TASKS.replace("[ ] 1.1", "[x] 1.1")
CHANGE = "openspec/changes/add-login"
SCHEMA = """
name: split
version: 1
artifacts: [{id: work, generates: "work/*.md", description: d, template: t.md}]
apply: {requires: [work], tracks: "work/*.md"}
"""


@pytest.fixture(autouse=True)
def folder(begin):
    return begin()


def note(host, session, text, **fields):
    [effect] = host.send(events.Note("facts", text, **fields), session)
    return effect


@pytest.mark.parametrize(
    ("path", "writers"),
    [
        ("src/login.py", {"coder"}),
        ("openspec-notes/a.md", {"coder"}),
        (f"{CHANGE}/proposal.md", {"planner"}),
        (f"{CHANGE}/specs/new/spec.md", {"planner"}),
        ("openspec/specs/auth/spec.md", {"planner"}),
        ("openspec/changes/archive/old/tasks.md", {"planner"}),
        (f"src/../{CHANGE}/proposal.md", {"planner"}),
        (f"{CHANGE}/../../../login.py", {"coder"}),
        (f"{CHANGE}/tasks.md", {"coder", "planner"}),
        (f"{CHANGE}/scratchpad.md", {"coder", "planner"}),
        (f"{CHANGE}/{'x' * 300}", {"coder", "planner"}),
    ],
    ids=lambda value: "+".join(sorted(value)) if isinstance(value, set) else value[-30:],
)
def test_the_matrix_of_writers(host, path, writers):
    agents = ("coder", "planner", "code-reviewer", "proposal-reviewer")

    allowed = {a for a in agents if not host.announce(host.spawn(a), host.cwd / path)[1]}

    assert allowed == writers


def test_other_peoples_agents_are_not_guarded(host, folder):
    assert host.write(host.spawn("task"), folder / "proposal.md", "Mine.") is None


def test_a_link_leads_neither_the_coder_in_nor_the_planner_out(host, folder):
    (host.cwd / "src").mkdir()
    (host.cwd / "plans").symlink_to(folder)
    (folder / "code").symlink_to(host.cwd / "src")
    (folder / "design.md").symlink_to(host.cwd / "src" / "design.md")
    coder = host.spawn("coder")

    assert "only tick" in host.write(coder, host.cwd / "plans" / "proposal.md", "Less.")
    assert "only tick" in host.write(coder, folder / "design.md", "Less.")
    assert "only under" in host.write(host.spawn("planner"), folder / "code" / "a.py", "early")


def test_changes_that_are_kept_behind_a_link_are_guarded_the_same(host, folder):
    folder.parent.rename(host.cwd / "plans")
    folder.parent.symlink_to(host.cwd / "plans")

    assert host.write(host.spawn("planner"), folder / "design.md", "Scrypt.") is None
    assert "only tick" in host.write(host.spawn("coder"), folder / "design.md", "Less.")


@pytest.mark.parametrize("name", ["loop", "a\0b"])
def test_a_path_that_leads_nowhere_is_left_to_the_tool(host, name):
    (host.cwd / "loop").symlink_to(host.cwd / "loop")

    assert host.announce(host.spawn("coder"), host.cwd / name)[1] is None
    assert host.warnings == []


def test_ticks_stay_whatever_the_line_ends_and_an_undo_keeps_the_files_own(host, folder):
    path, coder = folder / "tasks.md", host.spawn("coder")
    original = "\ufeff" + TASKS.replace("\n", "\r\n")
    path.write_bytes(original.encode())

    assert "undid" in host.write(coder, path, "- [x] 1.1 Write it\n")
    assert path.read_bytes() == original.replace("[ ] 1.1", "[x] 1.1").encode()
    assert host.write(coder, path, TASKS.replace("[ ]", "[x]")) is None


def test_a_custom_schemas_lists_are_the_ones_to_tick(host, folder):
    schema = host.cwd / "openspec/schemas/split/schema.yaml"
    for path, text in [
        (schema, SCHEMA),
        (folder / ".openspec.yaml", "schema: split\n"),
        (folder / "work/a.md", TASKS),
    ]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    coder = host.spawn("coder")

    assert host.write(coder, folder / "work/a.md", TICKED) is None
    assert "only tick" in host.write(coder, folder / "tasks.md", TICKED)


def test_a_users_edit_survives_a_coders_call_that_failed(host, folder):
    path, coder = folder / "tasks.md", host.spawn("coder")
    call, _ = host.announce(coder, path)
    path.write_text(f"{TASKS}- [ ] 1.3 The user's own\n")

    assert host.conclude(coder, call, failed=True) is None
    assert "The user's own" in path.read_text()


def test_a_parallel_coders_tick_does_not_bring_an_undone_edit_back(host, folder):
    path, vandal, honest = folder / "tasks.md", host.spawn("coder"), host.spawn("coder")
    first, _ = host.announce(vandal, path)
    path.write_text("- [ ] 1.1 Write it\n")
    second, _ = host.announce(honest, path)
    host.conclude(vandal, first)
    path.write_text(TICKED)

    assert host.conclude(honest, second) is None
    assert path.read_text() == TICKED


def test_a_change_that_goes_away_during_a_write_is_left_gone(host, folder):
    coder = host.spawn("coder")
    call, _ = host.announce(coder, folder / "tasks.md", folder / "scratchpad.md")
    shutil.rmtree(folder)

    assert host.conclude(coder, call) is None
    assert not folder.exists()


@pytest.mark.parametrize("write_first", [False, True])
def test_no_entry_is_lost_when_a_note_and_a_review_race_an_overwrite(host, folder, write_first):
    path, coder, other = folder / "scratchpad.md", host.spawn("coder"), host.spawn("coder")
    note(host, other, "The first.")
    call, _ = host.announce(coder, path)

    def others():
        note(host, other, "The second.")
        host.review("revise", {"severity": "P1", "message": "The finding."})

    steps = [others, lambda: path.write_text("## Decisions\n\n- D1 (coder): The overwrite.\n")]
    for step in reversed(steps) if write_first else steps:
        step()

    host.conclude(coder, call)

    assert "F1 (coder): The first." in path.read_text()
    for text in ("The first.", "The second.", "The finding.", "The overwrite."):
        assert path.read_text().count(text) == 1


@pytest.mark.parametrize(
    ("agent", "fields", "reason"),
    [
        ("code-reviewer", {}, "reviewers change no files"),
        ("coder", {"change": "ghost"}, "no scratchpad"),
        ("coder", {"change": "../.."}, "../.."),
        ("coder", {"supersedes": "F9", "evidence": "ls"}, "F9"),
    ],
)
def test_a_note_that_cannot_be_kept_says_why(host, folder, agent, fields, reason):
    effect = note(host, host.spawn(agent), "A fact.", **fields)

    assert isinstance(effect, effects.Block)
    assert reason in effect.reason
    assert not (folder / "scratchpad.md").exists()


@pytest.mark.parametrize(
    "command",
    [
        "openspec archive add-login",
        "npx -y @fission-ai/openspec@latest archive --yes 'add-login'",
        "cd app && openspec --no-color archive -y add-login 2>&1 | tail",
        '"C:/npm/openspec.cmd" archive add-login',
        "openspec archive \\\n  add-login --yes",
        "bash -c 'openspec archive add-login'",
        "openspec archive --yes 2>/dev/null",
        'for c in add-login done; do openspec archive "$c" -y; done',
        f"git mv {CHANGE}/ openspec/changes/archive/2027-01-01-add-login",
        "cd openspec/changes && mv add-login archive/",
    ],
)
def test_no_form_of_archiving_passes_with_open_tasks(host, folder, command):
    assert "add-login has 2 open" in host.announce("main", command=command)[1]

    (folder / "tasks.md").write_text(TASKS.replace("[ ]", "[x]"))
    host.review("approve")

    assert host.announce("main", command=command)[1] is None


@pytest.mark.parametrize(
    "command",
    [
        "openspec archive done --yes && openspec show add-login",
        "openspec archive add-login-page",
        "openspec archive --help",
        "ls openspec/changes/archive",
        'git commit -m "Document openspec archive"',
        f"mv {CHANGE}/notes.txt docs/archive/",
    ],
)
def test_other_commands_pass(host, command):
    host.change("done", "- [x] 1.1 Done\n")
    host.opsx("accept done")

    assert host.announce("main", command=command)[1] is None


def test_archiving_the_active_change_leaves_none_active(host, folder):
    (folder / "tasks.md").write_text("- [x] 1.1 Done\n")
    host.review("approve")
    call, _ = host.announce("main", command="openspec archive add-login -y")
    shutil.rmtree(folder)

    host.conclude("main", call)

    assert "No change is active" in host.opsx("use")
