"""A command reads as it was meant or is reported, and a lost check is never silent."""

import pytest

from opsx_config import Check, Run


@pytest.mark.parametrize(
    "command",
    [
        "npm run test:unit && echo ok || exit 1",
        """pytest -k "a, b" -m 'not slow'""",
        "echo ${HOME} $# a#b {a,b} | wc -l > /dev/null",
        "ruff check --select E,F",
        r"find . -exec grep -L it\'s {} \;",
        "echo 完成。",
        "true",
    ],
)
def test_unquoted_shell_text_is_kept(clean, command):
    assert clean(f"checks:\n  - {command}  # why\n").checks == (Check(command, 900),)


@pytest.mark.parametrize(
    ("text", "checks"),
    [
        ("make test", [Check("make test")]),
        ("[pytest,mypy]", [Check("pytest"), Check("mypy")]),
        ("{run: make, timeout: 5m}", [Check("make", 300)]),
        ("\n- run: make\n  timeout: 0.5", [Check("make", 0.5)]),
        ("""\n- '! grep "a: #b" x'""", [Check('! grep "a: #b" x')]),
        ("\r\n- |\r\n  a: b  # it's\r\n  c\r\n", [Check("a: b  # it's\nc")]),
        ("\n- >\n  a\n  b\n", [Check("a b")]),
        ("[]", []),
    ],
)
def test_a_list_replaces_the_one_below(layers, text, checks):
    loaded = layers("checks: below", f"checks: {text}")
    assert (list(loaded.config.checks), loaded.diagnostics) == (checks, ())
    assert not loaded.checks_unreadable


@pytest.mark.parametrize(
    "entry",
    [
        "echo a: b",
        'grep "a #b" x',
        "! grep TODO x",
        "[ -f x ]",
        "",
        '""',
        '"a\\0"',
        "{run: }",
        "{timeout: 5}",
        "{run: ruff --select E,F}",
        "{run: make, timeout: 0}",
        "{run: make, timeout: 500ms}",
        "{run: make, timout: 5}",
        "pytest\n    - mypy",
        "pytest, mypy",
    ],
)
def test_a_bad_entry_is_located_and_the_others_stand(layers, entry):
    loaded = layers(f"checks:\n  - first\n  - {entry}\n  - last\n")
    assert loaded.config.checks == (Check("first"), Check("last"))
    assert {found.line for found in loaded.diagnostics} == {3}
    assert loaded.checks_unreadable


@pytest.mark.parametrize(
    "text",
    [
        "checks: off",
        "checks: true",
        "checks: [ruff --select E,F]",
        "checks: {run: }",
        "checks:\n  -pytest",
        "checks:\n  pytest\n  mypy",
        "checks: a\nchecks: b",
        "check: pytest",
        "china: true\nchecks：pytest:",
        "run:\n  checks: pytest",
        'checks:\n  - "$PY" -m pytest',
        b"china: \xff",
    ],
)
def test_checks_that_are_lost_some_other_way_are_unreadable(layers, text):
    assert layers(text).checks_unreadable


def test_other_mistakes_leave_the_checks_readable(layers):
    loaded = layers("china: perhaps\nrun: {setup: off, copy: [../x, /etc/x, ok]}")
    assert (len(loaded.diagnostics), loaded.checks_unreadable) == (4, False)
    assert loaded.config.run == Run(copy=("ok",))


def test_run_merges_by_field_and_keeps_repeated_steps(clean):
    config = clean("run: {notify: say, reserve: 0.3}", "run: {setup: [a, b, a], reserve: 5%}")
    assert config.run == Run((Check("a"), Check("b"), Check("a")), (), 0.05, "say")
