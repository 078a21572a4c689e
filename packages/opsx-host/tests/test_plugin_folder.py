"""The plugin folder after an upgrade, and `opsx doctor` before an omp that answers oddly."""

import json
import sys

import pytest

from opsx_host import install
from opsx_host.paths import Paths, shipped
from opsx_render import Voice

ANSWERS = {
    "--version": "omp/18.2.3",
    "plugin": '{"npm": [{"name": "omp-opsx-addon", "enabled": true}]}',
    "models": '{"models": []}',
    "usage": '{"reports": []}',
}


def fake_omp(host, **answers):
    program = host.cwd.with_name("bin") / "omp"
    program.write_text(f"#!{sys.executable}\nimport sys\nprint({ANSWERS | answers!r}[sys.argv[1]])")
    program.chmod(0o755)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def paths(host):
    return Paths(host.cwd, host.agent_dir, host.agent_db)


@pytest.fixture
def plugin(host, opsx, paths):
    fake_omp(host)
    assert opsx("install").exit_code == 0
    return paths.plugin


def test_a_folder_from_an_older_version_is_rebuilt_once(paths, plugin):
    fresh = contents(plugin)
    (plugin / "agents" / "coder.md").write_text("old")
    (plugin / "agents" / "retired.md").write_text("old")
    (plugin / "bridge" / "index.ts").unlink()

    assert [install.refresh_plugin(paths, Voice()) for _ in range(2)] == [True, False]
    assert contents(plugin) == fresh
    assert fresh[plugin / "agents" / "coder.md"] == (shipped("agents") / "coder.md").read_bytes()


def test_installing_removes_the_start_up_cache_of_the_first_version(host, opsx):
    cache = shipped("wire") / "__pycache__" / "kept.test.bin"
    cache.parent.mkdir(exist_ok=True)
    cache.write_bytes(b"")
    fake_omp(host)

    assert opsx("install").exit_code == 0
    assert not cache.exists()


def test_another_language_or_a_file_browsers_note_is_no_upgrade(paths, plugin):
    (plugin / ".DS_Store").write_text("")

    assert not install.refresh_plugin(paths, Voice("zh"))
    assert (plugin / ".DS_Store").exists()


def test_a_refresh_installs_nothing(paths):
    assert not install.refresh_plugin(paths, Voice())
    assert not paths.plugin.exists()


@pytest.mark.parametrize("settings", ['{"python": "/another/python"}', "{}", "[]", "{"])
def test_a_folder_that_is_not_this_interpreters_is_left_for_doctor(opsx, paths, plugin, settings):
    (plugin / "bridge" / "install.json").write_text(settings)
    before = contents(plugin)

    assert not install.refresh_plugin(paths, Voice())
    assert contents(plugin) == before
    assert "environment of opsx\n    fix: run `opsx install`" in opsx("doctor").stdout


def test_a_folder_that_cannot_be_written_does_not_stop_a_session(paths, plugin):
    (plugin / "agents" / "coder.md").unlink()
    (plugin / "agents" / "coder.md").mkdir()

    assert not install.refresh_plugin(paths, Voice())


@pytest.mark.parametrize("command", ["plugin", "models", "usage"])
@pytest.mark.parametrize("answer", ["3", '{"npm": [1], "models": [1], "reports": [1]}', "oops"])
def test_output_of_the_wrong_shape_is_a_failed_check(host, opsx, command, answer):
    fake_omp(host, **{command: answer})

    result = opsx("doctor", "--json")

    checks = json.loads(result.stdout)["checks"]
    assert result.exit_code == 1
    assert any(c["status"] == "fail" and f"`omp {command}" in c["finding"] for c in checks)
    assert {"config", "openspec", "ledger"} <= {check["name"] for check in checks}


def test_doctor_names_a_damaged_ledger_and_leaves_it_alone(opsx, paths):
    paths.ledger.parent.mkdir()
    paths.ledger.write_bytes(b"not a database" * 100)

    checks = json.loads(opsx("doctor", "--json").stdout)["checks"]

    assert [check["status"] for check in checks if check["name"] == "ledger"] == ["fail"]
    assert paths.ledger.read_bytes() == b"not a database" * 100
