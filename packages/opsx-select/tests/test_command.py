import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opsx_select import Constraint, Policy, SelectorSyntaxError, parse_command

ROLES = {"smol": "smol", "default": "default", "coder": "smol"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("glm", Constraint(("glm",))),
        ("--china", Constraint(china=True)),
        ("smol:glm*", Constraint(("glm*",), ("smol",))),
        ("smol: glm", Constraint(("glm",), ("smol",))),
        ("SMOL,default,coder:zhipu*/glm*", Constraint(("zhipu*/glm*",), ("smol", "default"))),
        ("--china coder:glm qwen glm", Constraint(("glm", "qwen"), ("smol",), True)),
        ("smol,all:glm", Constraint(("glm",))),
        ("openrouter/glm:free", Constraint(("openrouter/glm:free",))),
        ("smol:openrouter/glm:free", Constraint(("openrouter/glm:free",), ("smol",))),
    ],
)
def test_text_and_words_parse_alike(text, expected):
    assert parse_command(text, ROLES) == parse_command(text.split(), ROLES) == expected


@pytest.mark.parametrize(
    ("text", "code", "word"),
    [
        ("", "missing_selector", ""),
        ("smol: --china", "missing_selector", ""),
        ("zhipu:glm*", "unknown_role", "zhipu"),
        ("qwen zhipu:glm", "unknown_role", "zhipu"),
        ("smol,designer:glm", "unknown_role", "designer"),
        (":glm", "unknown_role", ""),
        ("glm smol:qwen", "misplaced_roles", "smol:"),
        ("smol:zhipu:glm", "reserved_colon", ":"),
        ("smol：glm", "full_width", "："),
        ("glm --no-china", "unknown_option", "--no-china"),
        ("glm —china", "unknown_option", "—china"),
    ],
)
def test_an_error_points_at_its_cause(text, code, word):
    with pytest.raises(SelectorSyntaxError) as caught:
        parse_command(text, ROLES)
    assert (caught.value.code, caught.value.word) == (code, word)


def test_the_message_has_a_caret_in_terminal_columns_and_the_vocabulary():
    with pytest.raises(SelectorSyntaxError) as caught:
        parse_command("智谱 smlo:glm", ROLES)
    assert str(caught.value).splitlines()[1:] == [
        "  智谱 smlo:glm",
        "       ^^^^",
        "roles: smol, default, coder, all",
    ]


pieces = st.sampled_from(["smol", "all", "glm", "--china", *":,/* \n\\[(İ"])


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.text() | st.lists(pieces).map("".join))
def test_any_input_gives_usable_selectors_or_a_located_error(text):
    try:
        constraint = parse_command(text, ROLES)
    except SelectorSyntaxError as error:
        assert 0 <= error.span[0] <= error.span[1] <= len(text)
        assert "^" in str(error)
    else:
        assert Policy(selectors=constraint.selectors).selectors or constraint.china
