"""A file that cannot be understood is one diagnostic, and the other layer applies."""

import pytest

from opsx_config import Config, load

ALIAS_BOMB = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 30)
)


def providers(count):
    return "plan_providers:\n" + "".join(f"  - p{n}\n" for n in range(count))


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("china：true", 1, "full-width"),
        ("china：true\nlanguage: en", 1, "full-width"),
        ("language: en\nchina：true\noutput_filter: no", 2, "full-width"),
        ("agents:\n  coder：auto\n\n  planner: slow", 2, "full-width"),
        ("language: en\nchina:true\n", 2, "no space after"),
        ("china = true\nlanguage = en\n", 1, '"key: value"'),
        ("agents:\n  coder: @smol", 2, 'in quotes: "@smol"'),
        ("model_allowlist:\n  - *\n", 2, 'in quotes: "*"'),
        ("agents:\n\tcoder: auto", 2, "tab"),
        ("agents:\n    coder: auto  # 注：一\n  planner: slow", 3, "indentation"),
        ("plan_providers: [a, b\nchina: true\nlanguage: en", 1, "Close the bracket"),
        ('china: true\nlanguage: "en\nbudget:\n', 2, "Close the quote"),
        ("china: true\nlanguage: \x1b", 2, "U+001B"),
        ("china: true\n---\nlanguage: en", 3, "second YAML document"),
        ("china: true\n<<<<<<< HEAD\n", 2, "merge conflict"),
        ("- china", 1, "found a list"),
        ('china: "\\UFFFFFFFF"', None, "backslash escapes"),
        ("```yaml\nchina: true\n```", 1, "code fence"),
        ("china: true\n# 中文".encode("gbk"), 2, "not UTF-8"),
        ("china: true".encode("utf-16"), 1, "not UTF-8"),
        pytest.param("#" * (256 * 1024 + 1), None, "256 KB", id="size"),
        pytest.param(providers(2_000), 2_001, "2,000 values", id="values"),
        pytest.param(ALIAS_BOMB, 6, "2,000 values", id="aliases"),
        pytest.param("china: " + "[" * 100, 1, "20 levels", id="depth"),
    ],
)
def test_the_cause_and_its_line_are_named(layers, text, line, says):
    loaded = layers("quality_preference: cost", text)
    assert loaded.config == Config(quality_preference="cost")
    [found] = loaded.diagnostics
    assert (found.path, found.line, found.severity) == (loaded.files[1], line, "error")
    assert "file is skipped" in found.message
    assert says in f"{found.message} {found.fix}"


def test_a_file_at_the_limits_is_read(clean):
    text = providers(1_999).ljust(256 * 1024, "#")
    assert len(clean(text).plan_providers) == 1_999


def test_an_unreadable_file_is_reported(tmp_path):
    loaded = load([tmp_path])
    [found] = loaded.diagnostics
    assert str(found).startswith(f"{tmp_path}: The whole file is skipped. It cannot be read")
    assert loaded.files == (tmp_path,)
