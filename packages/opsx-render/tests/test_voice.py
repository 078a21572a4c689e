from datetime import datetime

import pytest

from opsx_render import Notice, Voice, language_of, plain


@pytest.mark.parametrize(
    ("locale", "language"),
    [
        ({}, "en"),
        ({"LANG": "pt_BR.UTF-8"}, "en"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": ""}, "zh"),
        ({"LANG": "en_US", "LC_MESSAGES": "zh_TW"}, "zh"),
        ({"LC_MESSAGES": "zh_CN", "LC_ALL": "C"}, "en"),
    ],
)
def test_the_language_follows_the_locale_in_posix_order(locale, language):
    assert language_of(locale) == language


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[31mred", r"\x1b[31mred"),
        ("a\r\nb\tc", r"a\r\nb\tc"),
        ("\x9b2J", r"\x9b2J"),
        ("left\u202eright", r"left\u202eright"),
        ("line\u2028break", r"line\u2028break"),
        ("\udcff", r"\udcff"),
    ],
)
def test_plain_shows_what_a_terminal_would_obey_or_hide(text, shown):
    assert plain(text) == shown


@pytest.mark.parametrize("text", ["glm-5.2[1m]", "智谱\u3000套餐", "ação", r"C:\new"])
def test_plain_leaves_ordinary_text_alone(text):
    assert plain(text) == text


def test_a_field_is_text_and_never_a_template_or_a_control_sequence():
    said = Voice().say("picking.no_such_model", model="{model}\x07")
    assert said == r"No model matches {model}\x07."


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (["a", "b\n"], r"opsx: a, b\n"),
        (Notice("choices.tier_top"), "opsx: 旗舰"),
        (datetime(2027, 1, 2, 3, 4).astimezone(), "opsx: 2027-01-02 03:04 "),
    ],
)
def test_lists_notices_and_times_fill_a_gap(value, shown):
    assert Voice("zh").tell(Notice("picking.warning", text=value)).startswith(shown)


def test_the_hosts_symbols_win_and_a_missing_one_falls_back_to_unicode():
    voice = Voice(symbols={"info": "[i]", "error": ""})
    assert [voice.symbol(name) for name in ("info", "error", "warning")] == ["[i]", "✘", "⚠"]
