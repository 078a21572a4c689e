from typing import get_args

import attrs
import pytest

from opsx_render import Voice
from opsx_render.status import (
    AttentionRow,
    BudgetRow,
    ChangeStatus,
    LoopRow,
    attention_text,
    budget_json,
    budget_text,
    pause_notice,
    status_json,
    status_line,
    status_text,
)

CENT = 10**7
EN = Voice()
HOSTILE = "a\x1b[2J\n{name}\u202e"
BUDGET = BudgetRow(
    name="add-login",
    change="add-login",
    state="open",
    billed=120 * CENT,
    value=120 * CENT,
    tokens=1_500_000,
    unpriced_calls=0,
    money_cap=2500 * CENT,
    token_cap=20_000_000,
)


def status(proposal="idle", code="idle", *, done=1, total=2, attention=0, **budget):
    row = attrs.evolve(BUDGET, **budget)
    loops = (LoopRow("proposal", proposal, 1, 2), LoopRow("code", code, 2, 3))
    return ChangeStatus(
        name=row.name, done=done, total=total, loops=loops, budget=row, attention=attention
    )


@pytest.mark.parametrize(
    ("shown", "line"),
    [
        (status(), "1/2 tasks · $1.20/$25.00"),
        (status(total=0, money_cap=None), "no tasks · $1.20"),
        (status("working"), "1/2 tasks · proposal not reviewed · $1.20/$25.00"),
        (status("approved", "working"), "1/2 tasks · code round 2/3 · $1.20/$25.00"),
        (status("revising", "approved"), "1/2 tasks · proposal round 1/2 · $1.20/$25.00"),
        (status("approved", "approved"), "1/2 tasks · code approved · $1.20/$25.00"),
        (status(value=300 * CENT), "1/2 tasks · $1.20/$25.00 · $1.80 on plans"),
        (status(state="paused", attention=1), "1/2 tasks · $1.20/$25.00 · paused · ⚠ 1"),
    ],
)
def test_the_line_has_tasks_the_loop_that_matters_and_spend(shown, line):
    assert status_line(EN, shown) == f"add-login · {line}"


def test_unpriced_work_outside_a_change_is_never_zero_dollars():
    shown = status(total=0, change=None, billed=0, value=0, money_cap=None, unpriced_calls=3)

    assert status_line(EN, shown) == "opsx · 3 unpriced"


def test_the_list_marks_the_active_change_and_fits_a_terminal():
    busy = status("approved", "stopped", state="reserve", value=999 * CENT, attention=2)

    lines = status_text(EN, [status(name="other"), busy], "add-login").splitlines()

    assert [line[:3] for line in lines] == ["  o", "* a", "   "]
    assert max(map(len, lines)) <= 80


def test_a_list_without_boxes_is_not_complete():
    counts = [(0, 0), (1, 2), (2, 2)]

    assert [status_json(status(done=d, total=t))["complete"] for d, t in counts] == [0, 0, 1]


def test_a_budget_shows_what_is_held_and_proposed_and_no_cap_is_null():
    row = attrs.evolve(BUDGET, money_cap=None, held=50 * CENT, proposed=800 * CENT)

    text, data = budget_text(EN, [row]), budget_json(row)

    for part in ("$1.20 billed, no cap", "1.5M of 20M tokens", "$0.50 held", "proposes $8.00"):
        assert part in text
    assert (data["cap_usd"], data["held_usd"], data["proposed_usd"]) == (None, 0.5, 8)


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    "bound", ["money", "tokens", "money_reserve", "tokens_reserve", "card", "held", "batch"]
)
def test_a_pause_is_one_line_that_ends_in_the_command_for_its_unit(language, bound):
    text = Voice(language).tell(pause_notice(bound, "add-login", "coder", 2000, 1000))

    more = "--tokens 5M" if "tokens" in bound else "--usd 5"
    assert text.endswith(f"/opsx budget raise --change add-login {more}")
    assert "\n" not in text
    assert ("$" in text) == ("tokens" not in bound)


@pytest.mark.parametrize("state", get_args(attrs.fields(BudgetRow).state.type))
def test_every_state_has_chinese_words(state):
    row = attrs.evolve(BUDGET, state=state)

    assert not budget_text(Voice("zh"), [row]).split()[1].isascii()


def test_hostile_names_stay_text():
    shown = status(name=HOSTILE)
    texts = [
        status_line(EN, shown),
        status_text(EN, [shown]),
        budget_text(EN, [shown.budget]),
        attention_text(EN, [AttentionRow(*[HOSTILE] * 5)]),
        EN.tell(pause_notice("card", HOSTILE, HOSTILE, 1, 1)),
    ]

    for text in texts:
        assert r"a\x1b[2J\n{name}\u202e" in text
        assert text.replace("\n", "").isprintable()
