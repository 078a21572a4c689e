"""Shortens a command's output for a model. A line that is not known to be noise is kept."""

import re
from collections.abc import Iterator
from itertools import groupby

__all__ = ["failure_excerpt", "trim_output", "without_escapes"]

MIN_CHARACTERS = 2_000
TAIL_LINES = 20

# Less would not pay for the line that says where the whole output is.
_MIN_SAVING = 500
_MIN_SAVED_SHARE = 0.1
_LONGEST_REPEATED_BLOCK = 6
_LONGEST_NOISE = 500
_LINES_AROUND_A_FAILURE = range(-2, 6)

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[(@-_=>]B?)")
_FAILURE = re.compile(
    r"fail|error|err!|fatal|panic|exception|warn|denied|refused|timed out|not ok|[✗✘✕✖×]",
    re.IGNORECASE,
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_FAILING_LINE = re.compile(
    r"^E  |Error\b|(?i:\b(?:fail(?:ed|ures?)?|error|fatal|panic\w*|not ok)\b)"
)
_SHARE = r"(?: +\[ *\d+(?:%|/\d+)\])"
_PASSING = re.compile(
    "|".join(
        (
            # pytest: verbose, with xdist, in the summary of -rA, and as dots.
            rf"\S+::.* PASSED{_SHARE}?",
            rf"(?:\[gw\d+\]{_SHARE}? )?PASSED \S+::.*",
            rf"(?:\S+\.py )?[.s]+{_SHARE}",
            # unittest and cargo.
            r"test.* \.\.\. ok",
            # jest, vitest, mocha, bun, Playwright and nextest.
            r"(?:[✓✔√]|PASS|\(pass\)) .*",
            # go.
            r"--- PASS: .*",
            r"ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?:\s+coverage: .*)?",
            # TAP, GoogleTest and CTest, Gradle, Maven.
            r"ok \d+(?: .*)?",
            r"\[ +OK \] .*",
            r"\d+/\d+ Test +#\d+: \S+ \.* *Passed +[\d.]+ sec",
            r"\S+ > .* PASSED",
            r"(?:\[INFO\] )?Tests run: \d+, Failures: 0, Errors: 0, .*",
        )
    )
)
# Lines that announce a test, which are noise only if that test passes.
_STARTED = re.compile(r"(?:=== (?:RUN|PAUSE|CONT) +|# Subtest: |\[ RUN +\] |(?=\S+\.py::))(.+)")
_ENDED = re.compile(r"(?:--- PASS: |\[ +OK \] )(\S+)|ok \d+ - (.+)|\[gw\d+\].*? PASSED (.+)")
# What node's test runner prints under each passing test.
_TAP_DETAIL = re.compile(r"---|\.\.\.|duration_ms: [\d.]+|type: '\w+'")
_BUILDING = re.compile(
    r"(?:Compiling|Checking|Downloaded|Downloading) \S+ v\d\S*|go: downloading .*"
)


def trim_output(text: str) -> str | None:
    """Drop colour codes, redrawn progress, repeats and runs of passing tests, counting each gap.

    The last lines always stay. Returns `None` if the text is short, or would hardly shrink.
    """
    if len(text) < MIN_CHARACTERS:
        return None
    lines = [kept for line in _ESCAPES.sub("", text).rstrip().split("\n") for kept in _drawn(line)]
    body, tail = lines[:-TAIL_LINES], lines[-TAIL_LINES:]
    trimmed = "\n".join([*_without_repeats(list(_without_routine(body))), *tail, ""])
    worthwhile = len(text) - len(trimmed) >= max(_MIN_SAVING, len(text) * _MIN_SAVED_SHARE)
    return trimmed if worthwhile else None


def without_escapes(text: str) -> str:
    """Drop terminal escapes and control characters, keeping line ends and tabs."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def failure_excerpt(text: str, limit: int) -> str:
    """Cut output to about `limit` characters: its end, its first failures, then more of its end."""
    whole = (trim_output(text) or text).rstrip()
    lines = [kept for line in whole.split("\n") for kept in _drawn(line)]
    if len(whole) <= limit:
        return "\n".join(lines)
    lines = [_shortened(line, limit // 4) for line in lines]
    from_the_end = range(len(lines))[::-1]
    failures = [
        place + offset
        for place, line in enumerate(lines)
        if _FAILING_LINE.search(line)
        for offset in _LINES_AROUND_A_FAILURE
        if 0 <= place + offset < len(lines)
    ]
    chosen: set[int] = set()
    size = 0
    for places, room in ((from_the_end, limit // 3), (failures, limit), (from_the_end, limit)):
        for place in places:
            if place in chosen:
                continue
            cost = len(lines[place]) + 1
            if place - 1 not in chosen:
                cost += len(_gap(place, "lines")) + 1
            if place + 1 in chosen:
                cost -= len(_gap(place + 1, "lines")) + 1
            if size + cost > room:
                break
            chosen.add(place)
            size += cost
    excerpt = []
    for is_chosen, group in groupby(range(len(lines)), key=chosen.__contains__):
        run = [lines[place] for place in group]
        excerpt += run if is_chosen else [_gap(len(run), "lines")]
    return "\n".join(excerpt)


def _shortened(line: str, limit: int) -> str:
    if len(line) <= limit:
        return line
    return line[: limit // 2] + _gap(len(line) - limit, "characters") + line[-limit // 2 :]


def _gap(count: int, what: str) -> str:
    return f"[... {count} {what} omitted]"


def _drawn(line: str) -> list[str]:
    """Return a redrawn line's last state, after any failure that was drawn over."""
    if "\r" not in line:
        return [line]
    *earlier, last = [state for state in line.split("\r") if state.strip()] or [""]
    kept = [state for state in earlier if _FAILURE.search(state)]
    dropped = len(earlier) - len(kept)
    if dropped:
        kept.append(_gap(dropped, "progress updates"))
    return [*kept, last]


def _without_routine(lines: list[str]) -> Iterator[str]:
    for kind, pairs in groupby(zip(_kinds(lines), lines, strict=True), key=lambda pair: pair[0]):
        run = [line for _, line in pairs]
        # A run's ends stay, as the context of whatever comes before and after it.
        if kind and len(run) > 3:
            run[1:-1] = [_gap(len(run) - 2, kind)]
        yield from run


def _kinds(lines: list[str]) -> Iterator[str]:
    bare = [line.strip() if len(line) <= _LONGEST_NOISE else "" for line in lines]
    passed = {end[end.lastindex or 0] for line in bare if (end := _ENDED.match(line))}
    passing = False
    for line in bare:
        started = _STARTED.fullmatch(line)
        passing = bool(
            _PASSING.fullmatch(line)
            or (started and started[1] in passed)
            or (passing and _TAP_DETAIL.fullmatch(line))
        )
        if passing:
            yield "lines of passing tests"
        else:
            yield "lines of build progress" if _BUILDING.fullmatch(line) else ""


def _without_repeats(lines: list[str]) -> Iterator[str]:
    place = 0
    while place < len(lines):
        size, repeats = _repetition(lines, place)
        yield from lines[place : place + size]
        if repeats:
            block = f"{size} lines" if size > 1 else "line"
            yield _gap(repeats, f"repeats of the {block} above")
        place += size * (repeats + 1)


def _repetition(lines: list[str], start: int) -> tuple[int, int]:
    """Find the shortest block at `start` that is worth folding, and how often it recurs."""
    for size in range(1, _LONGEST_REPEATED_BLOCK + 1):
        end = start + size
        while end < len(lines) and lines[end] == lines[end - size]:
            end += 1
        repeats = (end - start) // size - 1
        if repeats >= 2 and repeats * sum(len(s) + 1 for s in lines[start : start + size]) > 80:
            return size, repeats
    return 1, 0
