"""Which `opsx.yml` files apply in a folder, and the caps that follow."""

import os

import pytest

needs_root = pytest.mark.skipif(os.name == "nt" or os.getuid() != 0, reason="gives a file away")
STRANGER = 54321


def put(folder, text):
    path = folder / ".omp" / "opsx.yml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def budget_in(host, monkeypatch):
    def budget_in(folder):
        folder.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(folder)
        return host.data("config", "show")["budget"]

    return budget_in


def test_a_projects_budget_block_keeps_the_global_cap(host, opsx):
    host.change()
    host.opsx_yml("budget: {usd: 2}", project=False)
    host.opsx_yml("budget: {warn_at: 0.5}")

    assert "$2.00" in opsx("budget").stdout


@pytest.mark.parametrize("in_git", [True, False])
def test_a_projects_cap_holds_in_a_subfolder(host, opsx, budget_in, in_git):
    host.change()
    host.opsx_yml("budget: {usd: 1}")
    if in_git:
        (host.cwd / ".git").mkdir()

    assert budget_in(host.cwd / "src" / "deep")["usd"] == 1
    assert "$1.00" in opsx("budget").stdout


def test_the_nearest_file_wins_and_none_above_the_repository_counts(host, budget_in):
    put(host.cwd.parent, "budget: {session_usd: 99}")
    (host.cwd / ".git").write_text("gitdir: elsewhere\n")
    put(host.cwd, "budget: {usd: 1, tokens: 5}")
    put(host.cwd / "apps", "budget: {usd: 2}")

    budget = budget_in(host.cwd / "apps" / "web")

    assert (budget["usd"], budget["tokens"], budget["session_usd"]) == (2, 5, 25)


@pytest.mark.parametrize("home_in_git", [True, False])
def test_the_home_folder_is_no_project_of_its_subfolders(tmp_path, budget_in, home_in_git):
    home = tmp_path / "home"
    put(home, "budget: {usd: off}")
    put(home / "src", "budget: {tokens: 5}")
    if home_in_git:
        (home / ".git").mkdir()

    budget = budget_in(home / "src" / "shop")

    assert (budget["usd"], budget["tokens"]) == (25, 5)


@needs_root
@pytest.mark.parametrize(
    ("mode", "in_git", "usd"),
    [(0o1777, False, 25), (0o1777, True, 25), (0o755, False, 25), (0o775, True, 7)],
)
def test_another_users_file_counts_only_in_a_repository_that_is_not_open_to_all(
    tmp_path, budget_in, mode, in_git, usd
):
    parent = tmp_path / "parent"
    os.chown(put(parent, "budget: {usd: 7}"), STRANGER, STRANGER)
    parent.chmod(mode)
    if in_git:
        (parent / ".git").mkdir()

    assert budget_in(parent / "mine")["usd"] == usd
