"""`opsx init` with the real OpenSpec CLI."""

import json
import os
import pty
import subprocess

import pytest


def doctor(world):
    checks = json.loads(world.opsx("doctor", "--json").stdout)["checks"]
    return {check["name"]: check["status"] for check in checks}


def test_init_from_a_subfolder_sets_the_project_up_once(omp_once):
    omp_once.write("tests/test_a.py", "def test_a(): pass\n")
    config = omp_once.project / ".omp" / "opsx.yml"

    omp_once.run("sh", "-c", "cd tests && opsx init --yes").check()

    assert config.read_text() == "checks:\n  - pytest -q\n"
    assert omp_once.openspec("list", "--json").json()["changes"] == []
    assert [path.name for path in (omp_once.project / "tests").iterdir()] == ["test_a.py"]
    assert "Nothing was changed" in omp_once.opsx("init").check().stdout
    found = doctor(omp_once)
    assert (found["skills"], found.get("checks")) == ("ok", None)
    config.unlink()
    assert doctor(omp_once)["checks"] == "warn"


@pytest.mark.parametrize(("answer", "written"), [(b"y\n", True), (b"\n", False)])
def test_a_terminal_is_asked(omp_once, answer, written):
    omp_once.write("go.mod", "module a\n")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run(
        ["opsx", "init"],
        cwd=omp_once.project,
        env=omp_once.env,
        stdin=terminal,
        capture_output=True,
        timeout=60,
    )
    os.close(keyboard)
    os.close(terminal)

    assert b"  - go test ./..." in done.stdout
    assert (omp_once.project / "openspec").exists() == written
    assert (omp_once.project / ".omp" / "opsx.yml").exists() == written
