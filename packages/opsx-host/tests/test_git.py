"""Snapshots and diffs, with real git."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from opsx_host.git import FileChange, GitError, Repository, run

from .real_git import Checkout

LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def work(tmp_path):
    files = {"a.py": LINES, "src/b.py": "b\n", ".gitignore": "ignored/\n"}
    return Checkout(tmp_path / 'my: "项目"', files)


def test_a_failure_carries_gits_message(work):
    with pytest.raises(GitError, match="no-such-name"):
        run(work.top, "log", "no-such-name")


def test_an_inherited_repository_is_ignored(work, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    assert run(work.top, "ls-files", "src") == "src/b.py"


def test_there_is_no_repository_outside_git_in_an_ignored_folder_or_without_git(work, monkeypatch):
    work.write({"ignored/deep/x": ""})
    assert Repository.find(work.top / "src").top == work.top
    assert Repository.find(work.top.parent) is None
    assert Repository.find(work.top / "ignored/deep") is None
    monkeypatch.setenv("PATH", str(work.top))
    assert Repository.find(work.top) is None


def test_a_snapshot_is_the_tree_that_a_commit_would_have(work):
    odd = ["文档/é.md", "a b", "tab\there", "new\nline", '"q"', "-x", ":(top)y", "*", "bad\udcff"]
    work.write({**dict.fromkeys(odd, "x\n"), "a.py": "new\n", "ignored/x": "", "bin": "\0\1"})
    (work.top / "dangling").symlink_to("nowhere")
    (work.top / "src").rename(work.top / "lib")
    (work.top / "src").symlink_to("lib")
    (work.top / ".gitignore").chmod(0o755)
    base, tree = work.head, work.repository.snapshot()

    changes = work.repository.changes(base, tree)
    assert changes["src/b.py"] == FileChange("deleted", None)
    assert work.repository.blobs(tree, changes) == {p: c.blob for p, c in changes.items()}
    assert work.repository.patch(base, tree, odd, 9999).count("\n+x\n") == len(odd)
    assert [work.repository.text(tree, path) for path in odd] == ["x\n"] * len(odd)
    assert work.commit() == tree == work.repository.snapshot()


def test_a_file_and_a_folder_can_swap(work):
    (work.top / "a.py").unlink()
    shutil.rmtree(work.top / "src")
    work.write({"a.py/x": "x", "src": "y"})
    assert work.repository.snapshot() == work.commit()


def test_an_edit_as_old_as_the_index_is_seen(work):
    work.git("config", "core.trustCtime", "false")
    file, then = work.top / "src/b.py", (10**9, 10**9)
    os.utime(file, then)
    work.git("add", "src")
    file.write_text("c\n")
    os.utime(file, then)
    os.utime(work.top / ".git/index", then)
    assert work.since(work.head) == {"src/b.py": "modified"}


@pytest.mark.parametrize("split", ["true", "false"])
def test_nothing_of_the_users_changes_and_no_hook_runs(work, split):
    work.git("config", "core.splitIndex", split)
    work.write({"a.py": "stashed\n"})
    work.git("stash")
    work.write({"a.py": "staged\n"})
    work.git("add", "a.py")
    hook = work.top / ".git/hooks/post-index-change"
    work.write({"a.py": "edited\n", "new": "n\n", hook: "#!/bin/sh\ntouch hooked\n"})
    hook.chmod(0o755)
    work.git("config", "core.fsmonitor", "touch monitored")
    (work.top / ".git/index.lock").touch()

    def everything():
        files = (path for path in work.top.rglob("*") if path.is_file())
        return {p: p.read_bytes() for p in files if not p.is_relative_to(work.top / ".git/opsx")}

    before = everything()
    repository = Repository.find(work.top / "src")
    tree = repository.snapshot()
    assert "+edited" in repository.patch(repository.tree_before(work.top), tree, ["a.py"], 9999)
    assert everything() == before


def test_skipped_generated_and_openspec_files_stay_as_they_were(work):
    base = work.commit({"node_modules/kept.js": "1", "app/openspec/specs/x.md": "1"})
    left_out = ["a.py", "report.xml", "app/openspec/specs/x.md", "app/openspec/config.yaml"]
    left_out += ["src/__pycache__/b.pyc", ".venv/x", ".coverage", "x.egg-info/PKG-INFO"]
    seen = ["node_modules/kept.js", "src/openspec/reader.py", ".coveragerc"]
    work.write(dict.fromkeys(left_out + seen, "2"))

    assert set(work.since(base, skip=["a.py", "report.xml"])) == set(seen)
    tree = work.repository.snapshot()
    assert work.repository.text(tree, "app/openspec/specs/x.md") == "1"
    assert not any("app/" in path for path in work.repository.changes(base, work.commit()))


def test_a_huge_file_is_known_by_its_size_and_time(work):
    with (work.top / "huge").open("wb") as file:
        file.truncate(200 * 1024**3)
    tree = work.repository.snapshot()
    assert work.since(tree) == {}
    assert work.repository.text(tree, "huge") is None
    os.utime(work.top / "huge", (1, 1))
    assert work.since(tree) == {"huge": "modified"}


@pytest.mark.parametrize("kind", ["submodule", "nested", "nested without a commit"])
def test_each_edit_in_an_inner_repository_is_seen(work, kind):
    inner = Checkout(work.top / "inner")
    inner.write({"x": "0"})
    if kind != "nested without a commit":
        inner.commit()
    if kind == "submodule":
        work.git("submodule", "add", "./inner", "inner")
        work.git("submodule", "absorbgitdirs")
        work.git("config", "submodule.inner.ignore", "all")
        assert work.commit() == work.repository.snapshot()
    first = tree = work.repository.snapshot()
    for edit in ({"x": "1"}, {"x": "2"}, {"new": "3"}):
        inner.write(edit)
        assert work.since(tree) == {"inner": "modified"}
        tree = work.repository.snapshot()
    assert "Subproject" in work.repository.patch(first, tree, ["inner"], 999)
    assert work.repository.text(tree, "inner") is None


def test_line_ends_are_converted_as_a_commit_would(work):
    work.git("config", "core.autocrlf", "true")
    work.git("config", "core.safecrlf", "true")
    work.write({"a.py": LINES.replace("\n", "\r\n"), "crlf": "x\r\n", "lf": "x\n"})
    assert work.since(work.head) == {"crlf": "added", "lf": "added"}
    work.git("config", "core.safecrlf", "false")
    assert work.repository.snapshot() == work.commit()


def test_a_repository_with_no_commit(tmp_path):
    work = Checkout(tmp_path)
    empty = work.repository.tree_before(tmp_path / "openspec/changes/x")
    assert work.repository.snapshot() == empty
    work.write({"a": "1\n"})
    assert work.since(empty) == {"a": "added"}


def test_a_merge_conflict(work):
    names = ["a.py", "skipped", "src/b.py", "openspec/specs/x.md"]
    work.git("switch", "-c", "other")
    work.commit(dict.fromkeys(names, "theirs\n"))
    work.git("switch", "main")
    (work.top / "src/b.py").unlink()
    base = work.commit(dict.fromkeys(set(names) - {"src/b.py"}, "ours\n"))
    with pytest.raises(GitError):
        work.git("merge", "other")

    assert work.since(base, ["skipped"]) == {"a.py": "modified", "src/b.py": "added"}
    assert work.since(base, ["skipped", "src/b.py"]) == {"a.py": "modified"}
    assert "<<<<<<<" in work.repository.text(work.repository.snapshot(), "a.py")


def test_a_linked_worktree_and_many_snapshots_at_once(work, tmp_path):
    work.git("worktree", "add", str(tmp_path / "linked"))
    linked = Checkout(tmp_path / "linked")
    linked.write({"src/b.py": "linked\n"})
    with ThreadPoolExecutor(6) as pool:
        (tree,) = set(pool.map(lambda _: Repository.find(linked.top / "src").snapshot(), range(6)))

    assert work.repository.text(tree, "src/b.py") == "linked\n"
    assert work.repository.snapshot() == work.head
    assert linked.repository.has(tree)
    shutil.rmtree(work.top / ".git/opsx")
    assert not linked.repository.has(tree)
    assert linked.repository.patch(work.head, tree, ["src/b.py"], 999) is None


@pytest.mark.parametrize("project", [".", "apps/web"])
def test_the_content_key_leaves_out_only_the_projects_openspec_folder(work, project):
    def key(files):
        return work.repository.content_key(work.commit(files), work.top / project)

    first = key({"first": ""})
    assert key({f"{project}/openspec/changes/x/tasks.md": "1"}) == first
    others = ["a.py", "apps/c", "apps/web/d/e", "other/openspec/specs/f", f"{project}/openspec.md"]
    assert len({first, *(key({path: "2"}) for path in others)}) == len(others) + 1


def test_the_tree_before_a_folder(work):
    folder, base = work.top / "openspec/changes/x", work.commit({"c": ""})
    assert work.repository.tree_before(folder) == base
    work.commit({folder / "proposal.md": "1", "a.py": "1"})
    work.commit({folder / "tasks.md": "2"})
    assert work.repository.tree_before(folder) == base
    assert work.repository.blobs(work.repository.tree_before(work.top / "src"), ["a.py"]) == {
        "a.py": None
    }


def test_a_patch_ignores_the_users_settings(work):
    base = work.commit({".gitattributes": "*.py diff=odd\n"})
    for setting in ("diff.noprefix=true", "diff.renames=false", "color.ui=always"):
        work.git("config", *setting.split("="))
    for program in ("diff.external", "diff.odd.textconv"):
        work.git("config", program, "false")
    (work.top / "a.py").unlink()
    work.write({"新.py": LINES + "more\n", "image": "\0\1", "src/b.py": "not asked for\n"})
    tree, paths = work.repository.snapshot(), ["a.py", "新.py", "image"]

    patch = work.repository.patch(base, tree, paths, 9999)
    assert "rename from a.py\nrename to 新.py\n" in patch
    assert "+++ b/新.py\n" in patch and "\n+more\n" in patch
    assert "Binary files /dev/null and b/image differ" in patch
    assert "b.py" not in patch
    assert work.repository.patch(base, tree, paths, len(patch)) == patch
    assert work.repository.patch(base, tree, paths, len(patch) - 1) is None
    assert work.repository.patch(base, tree, [], 10) == ""


def test_only_a_small_text_file_has_text(work):
    tree = work.commit({"binary": "a\0", "large": "x" * 1_100_000})
    assert work.repository.text(tree, "a.py") == LINES
    assert {work.repository.text(tree, p) for p in ("binary", "large", "src", "absent")} == {None}


def test_tens_of_thousands_of_paths(work):
    base, blob = work.head, work.git("rev-parse", "HEAD:src/b.py")
    paths = [f"{'long-name' * 10}/{number}" for number in range(30_000)]
    entries = "".join(f"100644 {blob}\t{path}\n" for path in paths)
    run(work.top, "update-index", "--index-info", input=entries.encode())
    tree = work.git("write-tree")

    assert work.repository.blobs(tree, paths) == dict.fromkeys(paths, blob)
    assert work.repository.patch(base, tree, paths, 1000) is None
