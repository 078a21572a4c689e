"""`opsx run` when the checkout changes between runs or during one, and with many tasks."""

from harness import call
from harness.changes import approve, commit, done, on, requests_of
from harness.runs import add_project, documents, git, outcomes, run, works

TASKS = "openspec/changes/one/tasks.md"


def writes_and_ticks(file):
    """A coder that writes one file and ticks the first open task."""
    tick = rf"perl -0pi -e 's/\[ \]/[x]/' {TASKS}"
    return call("bash", command=f"echo 1 > {file} && {tick}"), done()


def test_a_fix_for_failing_checks_reaches_the_worktree_once_it_is_committed(planned_once):
    world = add_project(planned_once, "one", checks="test ! -e broken")
    world.write("broken", "")
    commit(world)
    assert outcomes(run(works(world), "one", code=1)) == {"one": "failed"}

    git(world, "rm", "broken")
    git(world, "commit", "--amend", "--allow-empty", "--no-edit")

    assert outcomes(run(world, "one")) == {"one": "verified"}
    git(world, "merge", "--ff-only", "opsx/one")


def test_tasks_that_were_done_by_hand_must_be_committed_first(planned_once):
    world = add_project(planned_once, "one", checks="true")
    world.write("half.py", "")
    world.write(TASKS, "- [x] 1.1 Write half.py\n- [ ] 1.2 Write the rest\n")
    assert "not committed" in run(world, "one", code=1)["one"]["message"]

    commit(world).write("unrelated.txt", "")
    on(world, "coder").reply(*writes_and_ticks("rest.py"))
    assert outcomes(run(works(world), "one")) == {"one": "verified"}


def test_a_task_that_is_added_during_a_run_is_left_to_the_next(planned_once):
    world = add_project(planned_once, "one", checks="true")

    def approve_as_the_user_edits(_request):
        text = documents("one")[TASKS] + "- [ ] 1.2 More\n"
        (world.project / TASKS).write_text(f"\ufeff{text}", "utf-8", newline="\r\n")
        return approve()

    on(world, "coder").reply(*writes_and_ticks("a.py"), *writes_and_ticks("b.py"))
    on(world, "code-reviewer").reply(approve_as_the_user_edits, approve())

    assert outcomes(run(world, "one", code=4)) == {"one": "waiting"}
    assert outcomes(run(world, "one")) == {"one": "verified"}

    ticked = (world.project / TASKS).read_bytes().replace(b"[ ]", b"[x]")
    assert git(world, "cat-file", "-s", f"opsx/one:{TASKS}") == str(len(ticked)), "CRLF is kept"
    assert {"a.py", "b.py"} <= set(git(world, "ls-tree", "--name-only", "opsx/one").split())


def test_groups_are_built_and_merged_and_a_reopened_task_starts_from_head(planned_once):
    world = add_project(planned_once, "one", checks="true")
    world.write(TASKS, "## 1. A\n- [ ] 1.1 a\n- [ ] 1.2 b\n## 2. B\n- [ ] 2.1 c (mechanical)\n")
    commit(world)
    for file in ("a.py", "b.py", "c.py", "d.py"):
        on(world, "coder").reply(*writes_and_ticks(file))
    run(works(world), "one")
    models = [request.model for request in requests_of(world, "coder")[::2]]
    assert models == ["gemini-3.8-flash", "gemini-3.8-flash", "gpt-5.4-nano"]

    git(world, "merge", "opsx/one")
    assert "openspec archive one" in world.opsx("run", "one").check().stdout

    world.write("later.py", "")
    commit(world)
    world.write(TASKS, (world.project / TASKS).read_text().replace("[x] 1.2", "[ ] 1.2"))
    assert outcomes(run(world, "one")) == {"one": "verified"}
    assert {"later.py", "d.py"} <= set(git(world, "ls-tree", "--name-only", "opsx/one").split())
