"""`opsx run` when the checkout changes between runs or during one, and with many tasks."""

import sys

import pytest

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


@pytest.mark.parametrize("activated", [True, False], ids=["activated", "copied"])
def test_an_editable_install_of_the_checkout_does_not_hide_broken_work(planned_once, activated):
    world, venv = planned_once, planned_once.project / ".venv"
    world.run(sys.executable, "-m", "venv", "--without-pip", str(venv)).check()
    [site] = venv.glob("lib/*/site-packages")
    (site / "shop.pth").write_text(f"{world.project / 'src'}\n")
    script = f"#!{venv}/bin/python\nimport shop\nassert shop.PRICE == 1, 'wrong price'\n"
    world.write(".venv/bin/test-shop", script).chmod(0o755)
    world.write(".gitignore", ".venv\n")
    world.write("src/shop.py", "PRICE = 1\n")
    if activated:
        world.env["PATH"] = f"{venv / 'bin'}:{world.env['PATH']}"
        add_project(world, "one", checks="test-shop")
    else:
        add_project(world, "one", checks=".venv/bin/test-shop", settings="run: {copy: [.venv]}")
    shows = f"{venv}/bin/python -c 'import shop; print(shop.PRICE * 123456)'"
    breaks = f"echo 'PRICE = 1000' > src/shop.py; {shows}"
    on(world, "coder").reply(call("bash", command=breaks), *writes_and_ticks("a.py"))

    assert outcomes(run(works(world), "one", code=1)) == {"one": "stopped"}

    coder = requests_of(world, "coder")
    assert "123456000" in coder[1].text, "the coder's own shell imports the worktree too"
    assert "wrong price" in coder[-1].text
    assert requests_of(world, "code-reviewer") == []


def merge_as_new_commits(world, *, rebase=False):
    if rebase:
        world.write("earlier.py", "")
        commit(world)
        git(world, "cherry-pick", "HEAD..opsx/one")
    else:
        git(world, "merge", "--squash", "opsx/one")
        commit(world)
    world.write("a.py", "edited since\n")
    commit(world)


@pytest.mark.parametrize("rebase", [False, True], ids=["squashed", "rebased"])
def test_a_rewritten_branch_counts_as_merged(planned_once, rebase):
    world = add_project(planned_once, "one", "two", checks="true")
    world.write("openspec/changes/two/.openspec.yaml", "schema: spec-driven\ndepends_on: [one]")
    on(world, "coder").reply(*writes_and_ticks("a.py"))
    run(works(world), "one")
    merge_as_new_commits(world, rebase=rebase)

    assert "openspec archive one" in world.opsx("run", "one").check().stdout
    assert outcomes(run(world, "two")) == {"two": "verified"}
    assert git(world, "show", "opsx/two:a.py") == "edited since"

    git(world, "branch", "-D", "opsx/one")
    requests = len(world.server.requests)
    assert "openspec archive one" in world.opsx("run", "one").check().stdout
    assert len(world.server.requests) == requests


@pytest.mark.parametrize("merged", [True, False], ids=["squashed", "unmerged"])
def test_a_name_that_is_used_again_is_not_built_on_the_earlier_branch(planned_once, merged):
    world = add_project(planned_once, "one", checks="true")
    on(world, "coder").reply(*writes_and_ticks("a.py"), *writes_and_ticks("b.py"))
    earlier = run(works(world), "one")["one"]["commit"]
    if merged:
        merge_as_new_commits(world)
    world.run("openspec", "archive", "one", "--yes", "--skip-specs").check()
    for path, text in documents("one").items():
        world.write(path, text)
    commit(world)

    if not merged:
        assert "archived change" in run(world, "one", code=1)["one"]["message"]
        assert git(world, "rev-parse", "opsx/one") == earlier
        git(world, "branch", "-m", "opsx/one", "kept")

    assert outcomes(run(world, "one")) == {"one": "verified"}
    git(world, "merge", "--ff-only", "opsx/one")
    assert (world.project / "b.py").exists()


def test_an_archived_changes_unfinished_worktree_is_kept_from_its_namesake(planned_once):
    world = add_project(planned_once, "one", checks="true")
    blocked = done("Which database?", status="blocked")
    on(world, "coder").reply(call("write", path="half.py", content="half = True\n"), blocked)
    assert outcomes(run(world, "one", code=1)) == {"one": "blocked"}
    world.run("openspec", "archive", "one", "--yes", "--skip-specs").check()
    for path, text in documents("one").items():
        world.write(path, text)
    commit(world)
    requests = len(world.server.requests)

    message = run(works(world), "one", code=1)["one"]["message"]

    [half] = world.root.rglob("half.py")
    assert f"{half.parent} has unfinished work" in message
    assert len(world.server.requests) == requests
    git(world, "worktree", "remove", "--force", str(half.parent))
    git(world, "branch", "-D", "opsx/one")
    assert outcomes(run(world, "one")) == {"one": "verified"}
