import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opsx_routing.cards import Card, addressed_agent, named_change, read_card, request_of

EXISTING = ("add-login", "dark-mode", "auth")
WHOLE = Card("add-login", "mechanical", Decimal("2.5"))


def is_name(text):
    return re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", text) is not None


def read(text):
    return read_card(text, is_name)


@pytest.mark.parametrize(
    "text",
    [
        "change: add-login\nkind: mechanical\nbudget: 2.5\n\nRename it.",
        "\ufeffchange: add-login\r\nkind: mechanical\r\nbudget: 2.5\r\n",
        "- **Change:** `add-login`\n- **Kind**: Mechanical.\n- **Budget:** **$2.50**",
        "# Task\n\n    change: 'add-login'\n    kind: \"mechanical\"\n    budget: 2.5 USD",
        "1. change: add-login (new)\n2. kind: mechanical (a rename)\n3. budget: 2.5 (hard)",
        "change：add-login。\nkind：mechanical\nbudget：２.５ 美元",
        "change: add-login, kind: mechanical, budget: 2.50, then report",
        "change: add-login | kind: mechanical | budget: US$2.5 for this run",
        "change: add-login kind: mechanical budget: 2.5",
        "change: openspec/changes/add-login/\nkind: mechanical\nbudget: 2.5 dollars",
        "change: add-login — round 2\nkind: mechanical\nbudget: 2.5 max",
        "```\nchange: add-login\nkind: mechanical\nbudget: 2.5\n```",
        "Change: the button must be blue\nchange: add-login\nkind: mechanical\nbudget: 2.5",
        "change: add-login\nkind: mechanical\nbudget: 2.5\nchange: b\nkind: Pod\nbudget: 9",
    ],
)
def test_a_card_reads_the_same_however_it_is_written(text):
    assert read(text) == WHOLE


@pytest.mark.parametrize(
    "text",
    [
        "",
        "change: none\nbudget: none",
        "change: null\nbudget: unlimited",
        "change: ../../etc\nbudget:",
        "change: make the button blue",
        "Do not change: anything, whatever the budget: 5",
        "exchange: nyse\nbudgets: 3",
        "```ts\ninterface Plan {\n  budget: number;\n}\n```",
    ],
)
def test_prose_code_and_words_for_nothing_set_nothing(text):
    assert read(text) == Card()


@pytest.mark.parametrize(
    "value",
    [
        *("50 cents", "200 lines", "20k", "$2k", "5000 tokens", "2,50", "1 000", "R$ 5", "10 元"),
        *("1e3", "-1", "0", "10%", "low", "1.2.3", "9" * 12),
    ],
)
def test_a_budget_that_is_no_sum_of_dollars_is_never_guessed(value):
    assert read(f"budget: {value}") == Card(bad_budget=value)


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("change: brand-new\nBuild it.", "brand-new"),
        ("go on with add-login, please", "add-login"),
        ("继续add-login的工作", "add-login"),
        ("finish change: auth today", "auth"),
        ("/opsx-apply auth", "auth"),
        ("/opsx:propose brand-new", "brand-new"),
        ("Implement tasks.\n\n**Provided arguments**: auth\n\n**Steps** like dark-mode", "auth"),
        ("/opsx-propose sign-in with a password", None),
        ("fix auth", None),
        ("see add-login-page", None),
        ("compare add-login with dark-mode", None),
    ],
)
def test_a_prompt_names_a_change_only_beyond_doubt(prompt, name):
    assert named_change(prompt, EXISTING, is_name) == name


@pytest.mark.parametrize(
    ("prompt", "agent"),
    [
        ("@coder fix it", "coder"),
        ("\n @code-reviewer: look", "code-reviewer"),
        ("@planner写提案", "planner"),
        ("@coder.py is broken", None),
        ("@coder/notes", None),
        ("@coders", None),
        ("ask @coder", None),
    ],
)
def test_only_a_leading_exact_name_addresses_an_agent(prompt, agent):
    assert addressed_agent(prompt) == agent


PIECES = ["change:", "kind:", "budget:", "\n", "```", "$", "1", ".", ",", " ", "/opsx-apply ", "٣"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.text(max_size=4) | st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_a_card_that_is_sound(text):
    card, named = read(text), named_change(text, EXISTING, is_name)

    assert card.change is None or is_name(card.change)
    assert card.budget is None or (card.budget > 0 and card.bad_budget is None)
    assert named is None or is_name(named)
    assert request_of(text) in text


@pytest.mark.parametrize(
    "unit", [" ", "\n", "*", "a-", "change: ", "change: a\n", "budget: 1", "\u0301\u0316", "```\n"]
)
def test_megabytes_of_any_pattern_are_read_only_at_their_start(unit):
    """Anything worse than linear would not finish."""
    text = f"{unit * (3_000_000 // len(unit))}\nchange: add-login\n"

    assert read(text).change != "add-login"
    assert named_change(text, EXISTING, is_name) != "add-login"
    assert addressed_agent(text) is None
