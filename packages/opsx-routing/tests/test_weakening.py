"""Which edits to tests and to the checks' configuration are flagged."""

import pytest

from opsx_routing.weakening import ChangedFile, Flag, flags, is_watched

# For each file: the text around its tests, one test, and the replacement that skips it.
LANGUAGES = {
    "test_a.py": (
        "import a\n%s",
        "def test_N():\n    assert f(1)\n",
        ("def", "@pytest.mark.xfail\ndef"),
    ),
    "a.test.ts": (
        "describe('a', () => {\n%s})\n",
        "  it('test_N', () => {\n    f(1)\n  })\n",
        ("it(", "it.only("),
    ),
    "src/a.rs": (
        "fn f() {}\n#[cfg(test)]\nmod tests {\n%s}\n",
        "  #[test]\n  fn test_N() {\n    f(1);\n  }\n",
        ("fn", "#[ignore]\n  fn"),
    ),
    "a_test.go": (
        "package a\n%s",
        "func Test_N(t *testing.T) {\n\tf(1)\n}\n",
        ("\tf", "\tt.Skip()\n\tf"),
    ),
    "ATest.java": (
        "class ATest {\n%s}\n",
        "  @Test\n  void test_N() {\n    f(1);\n  }\n",
        ("@Test", "@Disabled\n  @Test"),
    ),
}


@pytest.mark.parametrize("path", LANGUAGES)
def test_each_language(path):
    frame, test, skip = LANGUAGES[path]
    one, two, three = (test.replace("_N", f"_{number}") for number in "123")
    name = "Test_2" if path.endswith(".go") else "test_2"
    before = frame % (one + two)

    def after(tests, *others):
        return flags([ChangedFile(path, before, frame % tests), *others], ())

    assert is_watched(path, ())
    assert after(three + two + one) == []
    assert after((one + two).replace("\n", "\r\n")) == []
    assert after(one) == [Flag("test_deleted", path, (name,))]
    assert after(one + two.replace(*skip)) == [Flag("test_skipped", path, (name,))]
    assert after(one + two.replace("(1)", "(2)")) == [Flag("test_edited", path, (name,))]
    assert after(one, ChangedFile(f"b/{path}", None, frame % two)) == []
    weaker = ChangedFile(f"b/{path}", None, frame % two.replace("(1)", "(2)"))
    assert after(one, weaker) == [Flag("test_edited", path, (name,))]
    skipped = frame % two.replace(*skip)
    assert (
        flags([ChangedFile(path, skipped, None), ChangedFile(f"b/{path}", None, skipped)], ()) == []
    )
    assert flags([ChangedFile(path, frame % two, None)], ()) == [
        Flag("test_deleted", path, (name,))
    ]


TEST = "def test_a():\n    assert f()\n"


@pytest.mark.parametrize(
    ("path", "before", "after", "kinds"),
    [
        ("src/a.py", TEST, None, []),
        ("src/a.rs", "fn f() {\n  1\n}\n", "fn f() {\n  2\n}\n", []),
        ("test_a.py", "from a import b\n" + TEST, "from a import b, c\n" + TEST, []),
        ("test_a.py", "WANT = 1\n" + TEST, "WANT = 2\n" + TEST, ["test_edited"]),
        ("test_a.py", TEST, "pytestmark = pytest.mark.skip\n" + TEST, ["test_skipped"]),
        ("test_a.py", TEST + TEST, TEST, ["test_deleted"]),
        ("a.spec.js", "it('a', f)\n", "/*\nit('a', f)\n*/\n", ["test_deleted"]),
        ("tests/want.json", "1", None, ["test_deleted"]),
        ("tests/conftest.py", "a = 1", "a = 2", ["check_config"]),
        (".omp/opsx.yml", None, "checks: []", ["check_config"]),
        (".github/workflows/ci.yml", "a", None, ["check_config"]),
        ("pyproject.toml", "[project]\nname='a'", "[project]\nname='b'", []),
        ("pyproject.toml", "", "[tool.pytest.ini_options]\naddopts='-k a'", ["check_config"]),
        ("pyproject.toml", "", "[tool", ["check_config"]),
        ("package.json", '{"version": "1"}', '{"version": "2"}', []),
        ("web/package.json", "{}", '{"scripts": {"test": "true"}}', ["check_config"]),
        ("ci/all tests", "a", "b", ["check_config"]),
        ("tools/lint.py", "a", "b", ["check_config"]),
        ("app.py", "a", "b", []),
    ],
)
def test_one_file(path, before, after, kinds):
    commands = ['mypy app.py && CI=1 "./ci/all tests"', "uv run python -u tools/lint.py"]
    assert [flag.kind for flag in flags([ChangedFile(path, before, after)], commands)] == kinds
    assert is_watched(path, commands) or not kinds


def test_a_test_that_moves_where_nothing_runs_it_is_deleted():
    files = [ChangedFile("tests/test_a.py", TEST, None), ChangedFile("tests/old.py", None, TEST)]
    assert flags(files, ()) == [Flag("test_deleted", "tests/test_a.py", ("test_a",))]
    assert not is_watched("src/contest.py", ["pytest"])
