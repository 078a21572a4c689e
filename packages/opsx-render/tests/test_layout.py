from types import SimpleNamespace

import pytest

from opsx_render import (
    Choices,
    Contest,
    ListedAgent,
    ModelRow,
    Notice,
    Offer,
    Seat,
    Voice,
    choices_text,
    decision_line,
    quota_lines,
    why_text,
)
from opsx_render._layout import columns

LONG = "google-antigravity/gemini-3.1-flash-lite-preview"
SEATS = ("@default", "@slow", "@vision", "planner", "code-reviewer", "proposal-reviewer")
VOICES = pytest.mark.parametrize("voice", [Voice("en"), Voice("zh")], ids=["en", "zh"])


def report(action, model):
    return Choices(
        action,
        [Seat("main", model), Seat("proposal-reviewer", model, "standard", "high", "alias")],
        [Offer("google-antigravity", "payg", (("top", model),) * 5)],
        [ListedAgent("researcher", "user", False, Notice("choices.origin_pinned", model=model))],
        selectors=["zhipu*/glm*", "deepseek"],
        scope=["smol", "default"],
        china=True,
        metered_held_back=True,
    )


def contests(model):
    def standing(name, place, lost_on):
        return ModelRow(name, "high", "score", "standard", 12.5, 42.3, 0.8, place, lost_on, model)

    ranking = (standing(model, 1, None), standing(model, 2, "tier_axis"))
    filtered = tuple(standing(f"{model}-{n}", None, "superseded") for n in range(9))
    return [Contest(SEATS, "high", model, ranking, filtered), Contest(("coder",), None, model)]


def usage(*windows, balances=(), accounts=1):
    return SimpleNamespace(windows=windows, balances=balances, accounts=accounts)


def window(remaining, kind="shared"):
    state = {"remaining": remaining, "resets_at": None, "billed": False, "unlimited": False}
    return SimpleNamespace(label="Opus", window="7d", kind=kind, **state)


def too_wide(text):
    return [line for line in text.splitlines() if columns(line) > 80]


def test_a_chinese_character_takes_two_columns():
    assert columns("主会话 a") == 8


@VOICES
@pytest.mark.parametrize("action", ["choices", "switched", "refreshed", "reset", "picked"])
def test_a_report_fits_80_columns_with_every_name_whole(voice, action):
    text = choices_text(voice, report(action, LONG))

    assert too_wide(text) == []
    assert text.count(LONG) == 8


@VOICES
@pytest.mark.parametrize("in_full", [True, False])
def test_an_explanation_fits_80_columns(voice, in_full):
    assert too_wide(why_text(voice, contests(LONG), in_full=in_full)) == []


def test_a_line_is_folded_only_when_it_has_to_be():
    facts = "— standard · high · role chain\n"

    assert f"→ a/b {facts}" in choices_text(Voice(), report("choices", "a/b"))
    assert f"→ {LONG}\n    {facts}" in choices_text(Voice(), report("choices", LONG))


def test_filtered_models_are_summed_up_unless_one_was_asked_for():
    short, full = (why_text(Voice(), contests("a/b"), in_full=asked) for asked in (False, True))

    assert "superseded (9): a/b-0 a/b-1 a/b-2 a/b-3 a/b-4 a/b-5 …" in short
    assert full.count("superseded (a/b)") == 9


def test_a_models_name_cannot_drive_the_terminal():
    name = "a/b\x1b[2J"
    texts = (
        choices_text(Voice(), report("choices", name)),
        why_text(Voice(), contests(name), in_full=True),
        why_text(Voice(), contests(name), in_full=False),
        decision_line("coder", name, "pinned"),
        *quota_lines(Voice(), [(name, usage(window(1)))]),
    )
    for text in texts:
        assert "\x1b" not in text
        assert r"a/b\x1b[2J" in text


def test_a_providers_line_has_its_windows_balance_and_accounts():
    credit = SimpleNamespace(amount=12.5, unit="usd")
    meters = usage(window(0.8), window(0.25, "tier"), balances=[credit], accounts=2)

    assert quota_lines(Voice(), [("A", meters)]) == [
        "A: 7d 80% left · Opus 25% left · balance 12.5 usd · best of 2 accounts"
    ]


@pytest.mark.parametrize(("providers", "lines"), [(0, 0), (9, 9), (10, 10), (12, 10)])
def test_the_widget_keeps_every_provider_within_ten_lines(providers, lines):
    drawn = quota_lines(Voice(), [("A", usage(window(1)))] * providers)
    assert (len(drawn), "".join(drawn).count("A:")) == (lines, providers)
