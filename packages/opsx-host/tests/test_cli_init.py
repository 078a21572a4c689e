"""What `opsx init` proposes, and what it leaves alone."""

import json

import pytest

from opsx_host.install.project_setup import propose_checks

SCRIPTS = json.dumps({"scripts": {"test": "vitest", "lint": "eslint --fix .", "dev": "vite"}})
ADDED = b"checks:\n  - cargo test\n"


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pyproject.toml": "dev = ['pytest']", "uv.lock": ""}, ["uv run pytest -q"]),
        ({"pyproject.toml": "[tool.poetry]", "test_a.py": ""}, ["poetry run pytest -q"]),
        ({"pytest.ini": "", "Makefile": "test:"}, ["pytest -q"]),
        ({"pyproject.toml": "[project]"}, []),
        ({"package.json": "\ufeff" + SCRIPTS}, ["npm run test"]),
        ({"package.json": SCRIPTS, "pnpm-lock.yaml": ""}, ["pnpm run test"]),
        (
            {"package.json": '{"packageManager": "yarn@4", "scripts": {"lint": "a"}}'},
            ["yarn run lint"],
        ),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'}, []),
        ({"package.json": "[1]"}, []),
        ({"Cargo.toml": "[workspace]"}, ["cargo test --workspace"]),
        ({"go.mod": ""}, ["go vet ./...", "go test ./..."]),
        ({"Makefile": "lint := a\ntest: all\n\ttrue\n"}, ["make test"]),
    ],
)
def test_proposals(tmp_path, files, commands):
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    assert propose_checks(tmp_path) == commands


@pytest.fixture
def file(host, monkeypatch):
    """The place of opsx.yml in a Rust project that has OpenSpec."""
    monkeypatch.delenv("OMPCODE", raising=False)
    host.change()
    (host.cwd / "Cargo.toml").touch()
    (host.cwd / ".omp").mkdir(exist_ok=True)
    return host.cwd / ".omp" / "opsx.yml"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"china: no # mine", b"china: no # mine\n" + ADDED),
        (b"\xef\xbb\xbf# \xc3\xa9\r\n", b"\xef\xbb\xbf# \xc3\xa9\r\nchecks:\r\n  - cargo test\r\n"),
        (b"checks:\nchina: no\n", ADDED + b"china: no\n"),
        (b" china: no\n", b" china: no\n checks:\n   - cargo test\n"),
        (b"checks:\n- mine\n", b"checks:\n- mine\n"),
        (b"checks: []\n", b"checks: []\n"),
    ],
)
def test_a_file_keeps_what_it_held_however_often_init_runs(file, opsx, before, after):
    file.write_bytes(before)
    for _ in range(2):
        assert opsx("init", "--yes").exit_code == 0
        assert file.read_bytes() == after


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'{"china": true}', "by hand"),
        (b"checks:\n- echo a: b\n", "opsx.yml:2"),
        ("china: no".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_added_to_is_left(file, opsx, content, said):
    file.write_bytes(content)
    result = opsx("init", "--yes")
    assert (result.exit_code, file.read_bytes()) == (1, content)
    assert said in result.stderr


def test_nothing_is_written_unasked_or_from_omps_shell(file, opsx):
    assert "no terminal" in opsx("init", input="y\n").stderr
    assert "Only you" in opsx("init", "--yes", env={"OMPCODE": "1"}).stderr
    assert "未做任何更改" in opsx("init", env={"LANG": "zh_CN.UTF-8"}).stderr
    assert not file.exists()


def test_with_no_tests_it_says_how_to_write_checks(host, file, opsx):
    (host.cwd / "Cargo.toml").unlink()
    assert "checks:\n  - " in opsx("init", "--yes").stdout
    assert not file.exists()


def test_a_missing_openspec_command_is_named(host, opsx):
    result = opsx("init", "--yes", env={"OMPCODE": None})
    assert result.exit_code == 1
    assert "npm install -g @fission-ai/openspec" in result.stderr


def test_doctor_in_a_session_suggests_init(host, file):
    host.start()
    assert "fix: run `opsx init`" in host.opsx("doctor")
