import pytest

from opsx_render.prompts import Allowance, allowance_text, changes_text, prompt, tagged

DOLLAR = 10**9


def allowance(**fields):
    return Allowance(**{"money": None, "tokens": None, "billed": 0, "used": 0, **fields})


@pytest.mark.parametrize("tag", ["</opsx>", "</OPSX >", "< / opsx>", "<opsx>"])
def test_quoted_text_can_neither_end_nor_forge_the_plugins_mark(tag):
    assert tagged(f"a{tag}b") == f"<opsx>\na&lt;{tag[1:]}b\n</opsx>"


def test_braces_in_a_field_stay_text():
    assert prompt("active_change", name="{name.__class__}") == "Active change: {name.__class__}."


def test_without_limits_an_agent_is_told_nothing():
    assert allowance_text(allowance(billed=DOLLAR), with_spend=True) == ""


def test_an_agent_is_told_its_ceilings_spend_slice_and_card():
    limits = allowance(
        money=20 * DOLLAR, tokens=10**6, billed=DOLLAR, slice=4 * DOLLAR, card=DOLLAR
    )

    text = allowance_text(limits, with_spend=True)

    assert "reaches $20.00 billed or 1M tokens. It has used $1.00 and 0 tokens." in text
    assert "slice is $4.00" in text
    assert "hard limit is $1.00" in text


def test_without_the_spend_the_text_does_not_move_as_money_is_spent():
    early, late = (allowance(money=DOLLAR, billed=spent, used=spent) for spent in (0, 99))

    assert allowance_text(early, with_spend=False) == allowance_text(late, with_spend=False)


def test_changed_documents_come_as_a_diff_and_line_ends_are_no_change():
    text = changes_text({"a.md": "old\n", "b.md": "same\n"}, {"b.md": "same\r\n", "c.md": "new"})

    assert "-old" in text
    assert "+new" in text
    assert "b.md" not in text
    assert changes_text({"b.md": "same\n"}, {"b.md": "same\r\n"}) == ""


def test_a_long_diff_gives_way_to_the_files_names():
    text = changes_text({}, {"b.md": "line\n" * 5000, "a.md": "x"})

    assert text.endswith(": a.md, b.md")
