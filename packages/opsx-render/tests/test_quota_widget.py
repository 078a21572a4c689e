from types import SimpleNamespace

import pytest

from opsx_render import Voice, quota_lines


def window(label, period, kind="scoped", **state):
    usual = {"remaining": 0.5, "resets_at": None, "billed": False, "unlimited": False}
    return SimpleNamespace(label=label, window=period, kind=kind, **usual | state)


def meters(*windows, language="en"):
    usage = SimpleNamespace(windows=windows, balances=(), accounts=1)
    (line,) = quota_lines(Voice(language), [("A", usage)])
    return line.removeprefix("A: ").split(" · ")


@pytest.mark.parametrize(
    ("windows", "names"),
    [
        (
            [window("Gemini", "5h"), window("Gemini", "weekly"), window("Claude & GPT", "5h")],
            ["Gemini 5h", "Gemini weekly", "Claude & GPT"],
        ),
        (
            [window("Premium", "monthly", "shared"), window("Chat", "monthly", "shared")],
            ["Premium", "Chat"],
        ),
        ([window("Pass", "5h", "shared"), window("Pass", "7d", "shared")], ["5h", "7d"]),
        ([window("Usage", "5h"), window("Usage", "5h")], ["Usage 5h", "Usage 5h #2"]),
    ],
)
def test_windows_are_told_apart(windows, names):
    assert meters(*windows) == [f"{name} 50% left" for name in names]


@pytest.mark.parametrize("resets_at", [None, 1_800_000_000])
@pytest.mark.parametrize(("language", "words"), [("en", "use is now billed"), ("zh", "按量计费")])
@pytest.mark.parametrize("billed", [True, False])
def test_a_spent_window_says_whether_use_is_billed(billed, language, words, resets_at):
    spent = window("Week", "7d", remaining=0, billed=billed, resets_at=resets_at)
    (text,) = meters(spent, language=language)
    assert (words in text) == billed
    assert ("2027-01-1" in text) == bool(resets_at)


def test_overage_without_a_limit_shows_what_was_used():
    extra = window("Extra", "extra", "overage", unlimited=True, used=12.5, unit="usd")
    assert meters(extra) == ["Extra 12.5 usd used"]
