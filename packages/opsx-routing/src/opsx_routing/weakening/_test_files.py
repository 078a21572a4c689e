"""Reads a file's tests, their lines and their skip markers."""

import re
from collections import Counter
from collections.abc import Iterator

import attrs

#: In place of a test's name, for a line that is in none.
OUTSIDE = ""

# Patterns see only this much of a line, which keeps the time linear.
_LONGEST = 400

_SCRIPT = r"\.[cm]?[jt]sx?"
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__|__snapshots__|testdata|e2e)/")
_TEST_NAME = re.compile(
    rf"(?:^|/)(?:test[^/]*\.py|Test[^/]*\.java)$|_test\.(?:py|go)$|(?:Tests?|IT)\.java$"
    rf"|[._](?:test|spec|cy){_SCRIPT}$|(?:^|/)tests?(?:\.rs|{_SCRIPT})$"
)
_IMPORT = re.compile(r"(?:import|from|use|package) |.*\brequire\(")
_RUST_TEST_MODULE = re.compile(r"mod \w*tests?\w* \{")


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)


@attrs.frozen
class _Language:
    """`start` finds a test's name. With an `annotation`, it counts only after one."""

    files: re.Pattern[str] = attrs.field(converter=_pattern)
    start: re.Pattern[str] = attrs.field(converter=_pattern)
    skip: re.Pattern[str] = attrs.field(converter=_pattern)
    annotation: re.Pattern[str] | None = None


_LANGUAGES = (
    _Language(
        r"(?:(?:^|/)test[^/]*|_test)\.py$",
        r"^(?:async )?def (?P<name>test\w*)",
        r"\b(?:mark|pytest|unittest)\.(?:skip\w*|xfail|importorskip)|^@skip\w*|\bskipTest\("
        r"|\bSkipTest\b|\bexpectedFailure\b|__test__ = False",
    ),
    _Language(
        rf"{_SCRIPT}$",
        r"""^(?:Deno\.)?[xf]?(?:it|test)(?:\.(?!describe|step)\w+)*(?:\(.*\))?\(\s*"""
        r"""(?P<quote>['"`])(?P<name>(?:\\.|[^\\])+?)(?P=quote)""",
        r"\b(?:it|test|describe|suite|context|this|t)(?:\.\w+)?\.(?:skip|only|todo|fixme|fail|runIf)"
        r"|^(?:x(?:it|test|describe)|f(?:it|describe))\b|[{,] ?(?:skip|only): true",
    ),
    _Language(
        r"\.rs$",
        r"\bfn (?P<name>\w+)",
        r"#\[(?:cfg_attr\(.*)?\bignore\b",
        re.compile(r"#\[(?:\w+::)*(?:test|rstest|test_case)\b"),
    ),
    _Language(
        r"_test\.go$",
        r"^func (?:\([^)]*\) )?(?P<name>(?:Test|Fuzz|Example)\w*)",
        r"\.Skip(?:f|Now)?\(|^//go:build .*",
    ),
    _Language(
        r"\.java$",
        r"\b(?:void|Stream<\w+>) (?P<name>\w+)",
        r"@(?:[\w.]+\.)?(?:Disabled|Ignore|Enabled)\w*|\bassume[A-Z]\w*\(|\benabled ?= ?false",
        re.compile(r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b"),
    ),
)


@attrs.frozen
class Contents:
    """How often each test's name occurs, and each line and skip marker under a test's name."""

    tests: Counter[str] = attrs.Factory(Counter)
    lines: Counter[tuple[str, str]] = attrs.Factory(Counter)
    skips: Counter[tuple[str, str]] = attrs.Factory(Counter)


def is_test_file(path: str) -> bool:
    """Say whether all of a file is tests, or their helpers or data."""
    return bool(_TEST_NAME.search(path) or _TEST_FOLDER.search(path))


def may_hold_tests(path: str) -> bool:
    """Rust also keeps tests in source files."""
    return is_test_file(path) or path.endswith(".rs")


def read(path: str, text: str | None) -> Contents:
    """Read a file. A test lasts as long as the lines are indented under its first."""
    found = Contents()
    if text is None or not may_hold_tests(path):
        return found
    language = next((it for it in _LANGUAGES if it.files.search(path)), None)
    if language is None:
        lines = (line for _, line in _lines(text) if not _IMPORT.match(line[:_LONGEST]))
        found.lines.update((OUTSIDE, line) for line in lines)
        return found
    name, depth, annotated = OUTSIDE, 0, False
    decorators: list[str] = []
    whole_file, in_module = is_test_file(path), False
    for indent, line in _code(text):
        head = line[:_LONGEST]
        if indent < depth or (indent == depth and not line.startswith((")", "}", "]", "{"))):
            name = OUTSIDE
        if indent == 0:
            in_module = bool(_RUST_TEST_MODULE.search(head))
        markers = language.skip.findall(head)
        if name == OUTSIDE:
            annotated = (
                annotated or not language.annotation or bool(language.annotation.match(head))
            )
            if annotated and (start := language.start.search(head)):
                name, depth, annotated = start["name"], indent, False
                found.tests[name] += 1
                markers, decorators = markers + decorators, []
            elif markers and line.startswith(("@", "#[")):
                decorators += markers
                continue
        found.skips.update((name, marker) for marker in markers)
        is_support = (whole_file or in_module) and not _IMPORT.match(head)
        if name != OUTSIDE or is_support:
            found.lines[name, line] += 1
    found.skips.update((OUTSIDE, marker) for marker in decorators)
    return found


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Give each line's indent and text, without what an added neighbour would change."""
    for line in text.removeprefix("\ufeff").splitlines():
        if content := line.strip().removesuffix(","):
            yield len(line) - len(line.lstrip()), content


def _code(text: str) -> Iterator[tuple[int, str]]:
    """Leave out comments, so that a test that is commented out has vanished."""
    # Formatters put a long name on the line after `it(`.
    text = re.sub(r"\b(it|test|skip|only)\(\s+", r"\1(", text)
    in_comment = False
    for indent, line in _lines(text):
        if in_comment or line.startswith("/*"):
            in_comment = "*/" not in line
        elif line.startswith(("#[", "//go:")) or not line.startswith(("#", "//")):
            yield indent, line
