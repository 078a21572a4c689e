"""What the sidecar keeps between starts never changes a result."""

import subprocess
import sys

import pytest

PROGRAM = r"""
import sys
from contextlib import nullcontext
from pathlib import Path

from opsx_host.wire._quick_start import quick_imports

with quick_imports(Path(sys.argv[1])) if sys.argv[1] else nullcontext():
    import re, tomllib
    import attrs
    from opsx_config._yaml import parse
    from opsx_host.openspec._schema import _parse

    @attrs.frozen(order=True)
    class Point:
        x: int
        y: int = 2

    patterns = [
        re.compile(r"(?P<word>[a-zç模]+)-(\d+)(?P=word)?"),
        re.compile(r"(?P<word>[a-zç模]+)-(\d+)(?P=word)?", re.IGNORECASE),
        re.compile(rb"\w+-(\d)"),
    ]
    table = tomllib.loads('a = [1, "模"]')
    dated = tomllib.loads("day = 2026-01-02")

for pattern in patterns:
    text = "AÇO模-12" if isinstance(pattern.pattern, str) else b"ab-12"
    found = pattern.search(text)
    print(ascii((pattern, found.groups(), found.lastgroup, dict(pattern.groupindex))))
print(ascii((parse("a: [b, {c: d}]"), _parse("schema: spec-driven"))))
print(ascii((table, dated, Point(1), Point(1) < Point(2), len({Point(1), Point(1, 2), Point(3)}))))
"""


def run(file):
    return subprocess.check_output([sys.executable, "-I", "-c", PROGRAM, file])


def test_a_first_and_a_later_start_agree_with_plain_imports(tmp_path):
    file = tmp_path / "kept"

    first = run(file)
    written = file.stat().st_mtime_ns

    assert first == run(file) == run("")
    assert file.stat().st_mtime_ns == written


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_file_that_was_cut_short_is_written_again(tmp_path, share):
    file = tmp_path / "kept"
    expected = run(file)
    cut = int(file.stat().st_size * share)
    file.write_bytes(file.read_bytes()[:cut])

    assert run(file) == expected
    assert file.stat().st_size > cut


def test_a_module_that_is_edited_or_moved_is_read_afresh(tmp_path):
    program = (
        "import pathlib, sys\n"
        "from opsx_host.wire._quick_start import quick_imports\n"
        "sys.path.append(sys.argv[1])\n"
        "with quick_imports(pathlib.Path(sys.argv[1], 'kept')):\n"
        "    import otter\n"
        "print(otter.NAME, pathlib.Path(otter.__file__).name)\n"
    )

    def start():
        command = [sys.executable, "-I", "-B", "-c", program, tmp_path]
        return subprocess.check_output(command, text=True).split()

    module = tmp_path / "otter.py"
    module.write_text("NAME = 'sea'")
    assert start() == start() == ["sea", "otter.py"]
    module.write_text("NAME = 'river'")
    assert start() == ["river", "otter.py"]
    (tmp_path / "otter").mkdir()
    module.rename(tmp_path / "otter" / "__init__.py")
    assert start() == start() == ["river", "__init__.py"]


def test_a_rare_module_loads_when_it_is_first_used(tmp_path):
    program = (
        "import pathlib, sys\n"
        "from opsx_host.wire._quick_start import quick_imports\n"
        "with quick_imports(pathlib.Path(sys.argv[1])):\n"
        "    import difflib\n"
        "    from html import escape\n"
        "assert 'difflib' not in sys.modules\n"
        "print(escape('<'), *difflib.get_close_matches('oter', ['otter']))\n"
    )
    command = [sys.executable, "-I", "-c", program, tmp_path / "kept"]

    assert subprocess.check_output(command, text=True).split() == ["&lt;", "otter"]


def test_a_place_that_cannot_be_written_is_done_without(tmp_path):
    assert run(tmp_path / "missing" / "kept") == run("")
