"""`opsx agents install`, the refresh at start, and doctor's checks of OpenSpec."""

import json

import pytest

from opsx_host import __version__
from opsx_host.install import check_openspec, refresh_agents
from opsx_render import Voice, checkup_text

NAMES = ["code-reviewer.md", "coder.md", "planner.md", "proposal-reviewer.md"]
SKILLS = ["openspec-propose", "openspec-apply-change"]


@pytest.fixture
def folder(host):
    return host.cwd / ".omp" / "agents"


def install(opsx):
    return json.loads(opsx("agents", "install", "--json").stdout)["files"]


def edit(path, change):
    path.write_bytes(change(path.read_text("utf-8")).encode())


def disown(text):
    return "".join(line for line in text.splitlines(True) if "Managed by" not in line)


def test_installing_writes_four_agents_and_the_version_once(opsx, folder):
    assert install(opsx) == dict.fromkeys(NAMES, "created")
    assert install(opsx) == dict.fromkeys(NAMES, "unchanged")
    assert sorted(path.name for path in folder.iterdir()) == [".addon-version", *NAMES]
    assert (folder / ".addon-version").read_text() == f"{__version__}\n"
    assert "makes the file yours" in opsx("agents", "install").stdout


def test_only_a_file_with_the_marker_in_its_frontmatter_is_overwritten(opsx, folder):
    install(opsx)
    edit(folder / "coder.md", lambda text: text + "EDIT")
    edit(folder / "planner.md", lambda text: disown(text) + "EDIT")
    edit(folder / "code-reviewer.md", lambda text: "\ufeff" + text.replace("\n", "\r\n"))
    edit(folder / "proposal-reviewer.md", lambda text: f"{disown(text)}\n{text}")

    assert list(install(opsx).values()) == ["unchanged", "updated", "conflict", "conflict"]
    assert "EDIT" not in (folder / "coder.md").read_text("utf-8")
    assert "EDIT" in (folder / "planner.md").read_text("utf-8")


def test_a_link_is_never_written_through(opsx, folder, tmp_path):
    folder.mkdir(parents=True)
    for name in ("coder.md", ".addon-version"):
        (folder / name).symlink_to(tmp_path / "elsewhere")

    assert install(opsx)["coder.md"] == "conflict"
    assert not (tmp_path / "elsewhere").exists()


def test_a_folder_that_cannot_be_made_is_named(opsx, host):
    (host.cwd / ".omp").touch()

    result = opsx("agents", "install")

    assert result.exit_code == 1
    assert "Cannot write" in result.stderr


def test_refreshing_updates_marked_copies_and_creates_nothing(opsx, host, folder):
    assert refresh_agents(host.cwd) == []
    assert not folder.parent.exists()
    install(opsx)
    (folder / "code-reviewer.md").unlink()
    edit(folder / "coder.md", lambda text: text + "older")
    edit(folder / "planner.md", disown)
    edit(folder / ".addon-version", lambda text: "0.0.1")
    assert "differ from the plugin's agents: coder.md\n" in opsx("doctor").stdout

    assert refresh_agents(host.cwd) == ["coder.md"]

    assert (folder / ".addon-version").read_text() == f"{__version__}\n"
    assert list(install(opsx).values()) == ["created", "unchanged", "conflict", "unchanged"]


def report(host, skills=None, language="en"):
    return checkup_text(Voice(language), check_openspec(host.cwd, skills))


def test_outside_an_openspec_project_nothing_fails(host):
    assert [check.status for check in check_openspec(host.cwd, ())] == ["ok"]


def test_doctor_gives_the_fix_for_a_missing_cli_and_missing_skills(opsx, host):
    (host.cwd / "openspec" / "changes").mkdir(parents=True)

    shown = opsx("doctor").stdout

    assert "fix: run `npm install -g @fission-ai/openspec`" in shown
    assert "fix: run `openspec init --tools oh-my-pi`" in shown
    assert "缺少 OpenSpec 技能" in report(host, language="zh")


def test_the_skills_that_omp_loaded_outrank_the_disk(host):
    (host.cwd / "openspec" / "changes").mkdir(parents=True)
    assert "✔ skills" in report(host, SKILLS)
    for name in SKILLS:
        (host.cwd / ".omp" / "skills" / name).mkdir(parents=True)
        (host.cwd / ".omp" / "skills" / name / "SKILL.md").touch()

    assert "✔ skills" in report(host)
    assert "omp has not loaded them: openspec-apply-change\n" in report(host, SKILLS[:1])


def test_a_project_that_points_to_an_unknown_store_is_told_so(host):
    (host.cwd / "openspec").mkdir()
    (host.cwd / "openspec" / "config.yaml").write_text("store: team\n")

    assert "the store team, which is not registered" in report(host)
