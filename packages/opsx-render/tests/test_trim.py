"""The output filter, on what test runners print."""

import re

import pytest

from opsx_render.trim import trim_output

TAIL = "".join(f"summary line {number}\n" for number in range(20))
# For each runner, a passing test numbered @ and a failure with its context.
RUNNERS = {
    "pytest": (
        "tests/test_a.py::test_error[@] \x1b[32mPASSED\x1b[0m\x1b[32m     [ 12%]\x1b[0m\n",
        "tests/test_a.py::test_b[a PASSED] FAILED     [ 50%]\n",
    ),
    "pytest dots": ("tests/test_@.py ....s...    [ 12%]\n", "tests/test_b.py ..F.E  [ 50%]\n"),
    "xdist": (
        "tests/a.py::test_@ \n[gw0] [ 12%] PASSED tests/a.py::test_@ \n",
        "tests/a.py::test_b \n[gw1] [ 50%] FAILED tests/a.py::test_b \n",
    ),
    "unittest": ("test_@ (a.A.test_@) ... ok\r\n", "test_b (a.A.test_b) ... ERROR\n"),
    "jest": (
        "\x1b[1m\x1b[42m PASS \x1b[49m\x1b[22m src/@.test.ts\n    ✓ handles an error (@ ms)\n",
        " FAIL  src/b.test.ts\n  ● adds\n\n    Expected: 3\n    Received: 4\n",
    ),
    "vitest": (
        " ✓ src/@.test.ts (3 tests) 4ms\n",
        " ❯ src/b.test.ts (2 tests | 1 failed) 9ms\n   × adds 5ms\n     → expected 4 to be 3\n",
    ),
    "go": (
        "=== RUN   TestA@\n--- PASS: TestA@ (0.00s)\nok  \texample.com/p@\t0.01s\n",
        "=== RUN   TestB\n=== PAUSE TestB\n=== CONT  TestB\n    b_test.go:9: got 4, want 3\n"
        "--- FAIL: TestB (0.00s)\nFAIL\texample.com/b\t0.01s\n",
    ),
    "cargo": ("test a::adds_@ ... ok\n", "test a::b ... FAILED\n  left: 4\n right: 3\n"),
    "cargo build": ("   Compiling crate@ v1.0.2\n", "error[E0308]: mismatched types\n --> a.rs\n"),
    "tap": (
        "# Subtest: adds @\nok @ - adds @\n  ---\n  duration_ms: 0.03\n  ...\n",
        "# Subtest: b\nnot ok 41 - b\n  ---\n  duration_ms: 1.3\n  error: '4 != 3'\n  ...\n",
    ),
    "googletest": (
        "[ RUN      ] A.T@\n[       OK ] A.T@ (0 ms)\n",
        "[ RUN      ] A.B\na.cc:9: Failure\n[  FAILED  ] A.B (0 ms)\n",
    ),
}


def numbered(template, count=200):
    return "".join(template.replace("@", str(number)) for number in range(count))


@pytest.mark.parametrize("runner", RUNNERS)
def test_passing_tests_are_counted_and_the_failure_and_tail_stay(runner):
    passing, failure = RUNNERS[runner]
    output = numbered(passing) + failure + numbered(passing) + TAIL

    trimmed = trim_output(output)

    assert failure in trimmed
    assert trimmed.endswith(TAIL)
    assert "\x1b" not in trimmed
    assert len(trimmed) < len(output) / 10
    gaps = [int(count) for count in re.findall(r"\[\.\.\. (\d+) lines of", trimmed)]
    assert trimmed.count("\n") - len(gaps) + sum(gaps) == output.count("\n")


@pytest.mark.parametrize(
    "output",
    ["", "✓ a\n" * 100, numbered("+    total += price(@)\n"), "x" * 100_000],
    ids=["empty", "short", "diff", "one line"],
)
def test_output_that_is_short_or_unknown_is_left_alone(output):
    assert trim_output(output) is None


def test_a_progress_bar_keeps_its_last_state_and_an_error_that_it_drew_over():
    bar = numbered("\x1b[2Kfetching @/199\r")

    assert trim_output(f"{bar}error: retrying\r{bar}\ndone\n") == (
        "error: retrying\n[... 399 progress updates omitted]\nfetching 199/199\ndone\n"
    )


def test_repeated_lines_and_blocks_are_shown_once_with_a_count():
    frames = '  File "a.py", line 2, in a\n    b()\n  File "a.py", line 5, in b\n    a()\n'

    assert trim_output("warning: slow\n" * 50 + frames * 100 + TAIL) == (
        "warning: slow\n[... 49 repeats of the line above omitted]\n"
        f"{frames}[... 99 repeats of the 4 lines above omitted]\n{TAIL}"
    )
