"""A project has one name in every clone, and keeps its spend when it gets that name."""

import subprocess

import attrs
import pytest

from opsx_host.install._ledger_check import check_ledger
from opsx_host.ledger import Cap, Scope, WorkItem, project_id


def git(cwd, *args):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    return subprocess.check_output(["git", *identity, *args], cwd=cwd, text=True).strip()


def commit(cwd, message="work"):
    git(cwd, "commit", "-q", "--allow-empty", "-m", message)
    return git(cwd, "rev-parse", "HEAD")


@pytest.fixture
def repo(local):
    git(local.paths.cwd, "init", "-q", "-b", "main")
    return local.paths.cwd


def test_clones_worktrees_and_subfolders_share_the_first_commit(repo, tmp_path):
    first = commit(repo)
    git(repo, "checkout", "-q", "--orphan", "vendored")
    commit(repo, "another root")
    git(repo, "checkout", "-q", "main")
    git(repo, "merge", "-q", "--allow-unrelated-histories", "--no-edit", "vendored")
    git(repo, "clone", "-q", ".", tmp_path / "clone")
    git(repo, "worktree", "add", "-q", tmp_path / "tree")
    (repo / "src").mkdir()

    paths = (repo, repo / "src", tmp_path / "clone", tmp_path / "tree")
    assert {project_id(place) for place in paths} == {first}


def test_without_git_it_is_the_path_and_the_environment_overrides_all(local, monkeypatch):
    cwd = local.paths.cwd
    assert project_id(cwd) == str(cwd)
    monkeypatch.setenv("PATH", "")
    assert project_id(cwd) == str(cwd)
    monkeypatch.setenv("OPSX_PROJECT", " shop ")
    assert project_id(cwd) == "shop"


@pytest.mark.parametrize("mark", ["changes/x", "specs/x", "config.yaml", "config.yml"])
def test_without_git_every_subfolder_of_an_openspec_project_has_its_name(local, mark):
    root = local.paths.cwd
    (root / "src" / "deep").mkdir(parents=True)
    (root / "src" / "openspec").mkdir()
    (root / "src" / "openspec" / "specs").touch()
    (root / "openspec" / mark).parent.mkdir(parents=True)
    (root / "openspec" / mark).touch()

    assert {project_id(root), project_id(root / "src" / "deep")} == {str(root)}


def test_spend_under_a_subfolders_path_joins_the_project_and_follows_it_into_git(machine):
    top, root = machine.paths, machine.paths.cwd
    del machine.env["OPSX_PROJECT"]
    (root / "src").mkdir()
    (root / "openspec" / "changes").mkdir(parents=True)
    machine.open().append([machine.cost(item=WorkItem(str(root / "src"), "c"))])

    machine.paths = attrs.evolve(top, cwd=root / "src")
    assert machine.open().balance(WorkItem(str(root), "c")).spent.calls == 1

    git(root, "init", "-q")
    first, machine.paths = commit(root), top
    assert machine.open().balance(WorkItem(first, "c")).spent.calls == 1


def test_a_slow_walk_is_remembered(repo, monkeypatch):
    first = commit(repo)
    monkeypatch.setattr("opsx_host.ledger._project._SLOW_SECONDS", 0)
    project_id(repo)
    git(repo, "checkout", "-q", "--orphan", "pages")

    assert project_id(repo) == first


def test_spend_from_before_the_first_commit_stays_with_the_project(machine, make_machine):
    cwd = machine.paths.cwd
    del machine.env["OPSX_PROJECT"]
    git(cwd, "init", "-q")
    before, running = WorkItem(project_id(cwd), "c"), machine.buffered()
    running.append([machine.cost(item=before)])

    after, command = WorkItem(commit(cwd), "c"), machine.open()
    command.append([machine.cost(item=after), machine.event(Cap, item=after, money=7)])

    for balance in (running.balance(before), command.balance(after)):
        assert (balance.spent.calls, balance.cap.money) == (2, 7)
    assert list(command.totals(Scope(), ["project"])) == [(after.project,)]

    moved = make_machine("sqlite")
    moved.opsx("ledger", "import", "-", input=machine.opsx("ledger", "export").stdout)
    assert moved.open().balance(after).spent.calls == 2


def test_shallow_clones_go_by_their_origin_and_a_full_clone_adopts_their_spend(
    repo, shared, tmp_path
):
    first = commit(repo)
    origins = ("https://me:token@Example.com/team/shop.git", "git@example.com:team/shop")
    clones = (tmp_path / "a", tmp_path / "b")
    for clone, origin in zip(clones, origins, strict=True):
        commit(repo)
        git(repo, "clone", "-q", "--depth=1", repo.as_uri(), clone)
        git(clone, "remote", "set-url", "origin", origin)
    git(repo, "remote", "add", "origin", "ssh://git@example.com:22/team/shop.git")
    del shared.env["OPSX_PROJECT"]

    (name,) = {project_id(clone) for clone in clones}
    assert name == "origin:example.com/team/shop"
    assert check_ledger(attrs.evolve(shared.paths, cwd=clones[0]), shared.env).status == "warn"
    shared.open().append([shared.cost(item=WorkItem(name, "c"))])
    shared.paths = attrs.evolve(shared.paths, cwd=repo)
    assert shared.open().balance(WorkItem(first, "c")).spent.calls == 1
