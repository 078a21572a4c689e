import subprocess
import sys
import unicodedata
from bisect import bisect_right
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opsx_routing import BANDS, band_offset, classify

REQUESTS = [
    line.split(" | ")
    for path in sorted((Path(__file__).parent / "requests").glob("*.txt"))
    for line in path.read_text(encoding="utf-8").splitlines()
    if not line.startswith("#")
]
PROMPTS = [prompt for label, *prompts in REQUESTS if label != "follow-up" for prompt in prompts]
TEXT = st.lists(st.text() | st.sampled_from(PROMPTS), max_size=4).map(" ".join)
REMINDER = "<system-reminder>Think step by step about deadlocks.</system-reminder>"
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@pytest.mark.parametrize("row", REQUESTS, ids=lambda row: row[1])
def test_a_request_gets_its_band_in_all_three_languages(row):
    label, *prompts = row
    found = {"follow-up" if each.follow_up else each.band for each in map(classify, prompts)}
    assert found <= ({label[:-1], "standard"} if label.endswith("?") else {label})


@pytest.mark.parametrize(
    ("easy", "risky"),
    [
        ("Fix the spelling of the column name", "Fix the spelling of the column name in prod"),
        ("Rename the helper", "Rename the helper. Its callers still have to work."),
        ("Replace foo with bar in notes.txt", "Replace Flask with Django"),
        ("Delete all log files", "Delete all user data"),
        ("Run the migration", "Run the migration in production"),
        ("Just change the label to UUID", "Just change the primary keys to UUID"),
        ("删掉这个变量", "删掉这个全局变量"),
    ],
)
def test_an_easy_verb_is_complex_when_the_change_reaches_far(easy, risky):
    assert classify(risky).band == "complex"
    assert band_offset(classify(easy).band) < 1


def test_alternatives_ask_for_reasoning_only_in_a_question_about_design():
    assert classify("Kafka or SQS?").band == "reasoning"
    assert classify("Accept Kafka or SQS").band == "standard"
    assert classify("Is the API up or down?").band == "standard"


def test_signals_fire_in_chinese_without_spaces():
    assert {"code", "technical"} <= classify("用python重构死锁问题").signals.keys()


def test_a_term_inside_another_word_is_no_signal():
    assert classify("what is the capital").signals == {}
    assert "technical" in classify("what is the api").signals


@pytest.mark.parametrize(
    "prompt",
    [
        "refatore a autenticacao",
        "REFATORE A AUTENTICAÇÃO",
        unicodedata.normalize("NFD", "refatore a autenticação"),
        "ｒｅｆａｔｏｒｅ a autenticação",
        "\ufeffrefatore a autenticação\r\n",
    ],
)
def test_accents_case_and_width_do_not_matter(prompt):
    assert classify(prompt) == classify("refatore a autenticação")
    assert classify(prompt).band == "complex"


@pytest.mark.parametrize(
    "prompt",
    [
        "frobnicate the widget",
        "List index out of range error",
        "列表显示为空",
        "Docstring inheritance for properties",
        "Fix parser.py",
        "Do the tasks in tasks.md",
        "Add caching to src/api/users.ts",
        "Query.change_aliases raises KeyError",
        "Open main.py\nIt should retry when the upload fails",
        "Rename foo to bar\nWrite an importer",
        "Rename the module, then implement the importer",
        "Rename foo.\n1. wire the importer\n2. ship it",
    ],
)
def test_simple_needs_an_order_for_mechanical_work_and_nothing_more(prompt):
    assert classify(prompt).band == "standard"


@pytest.mark.parametrize("prompt", ["fix the typo and the deadlock", "исправь гонку потоков"])
def test_conflicting_or_unreadable_evidence_falls_to_complex(prompt):
    difficulty = classify(prompt)
    assert (difficulty.band, difficulty.confidence < 0.35) == ("complex", True)


def test_a_failure_is_logged_without_the_prompt(monkeypatch, caplog):
    monkeypatch.setattr("opsx_routing.difficulty._scoring.extract_features", {}.__getitem__)
    assert classify("my password is hunter2").band == "complex"
    assert "KeyError" in caplog.text and "score_prompt" in caplog.text
    assert "hunter2" not in caplog.text


def test_a_failure_falls_to_complex():
    difficulty = classify(None, previous="simple")
    assert (difficulty.band, difficulty.confidence) == ("complex", 0)


@pytest.mark.parametrize(
    "prompt",
    ["ok, go on", "Thanks!", "继续", "好的，继续吧", "sim, pode continuar", "👍", "", REMINDER],
)
@pytest.mark.parametrize("previous", [None, *BANDS])
def test_a_bare_follow_up_keeps_the_band(prompt, previous):
    difficulty = classify(prompt, previous=previous)
    assert (difficulty.band, difficulty.follow_up) == (previous or "standard", True)


def test_a_request_after_thanks_is_judged_afresh():
    difficulty = classify("Thanks. Now rename foo to bar", previous="reasoning")
    assert (difficulty.band, difficulty.follow_up) == ("simple", False)


@pytest.mark.parametrize(
    "noise",
    [
        REMINDER,
        '<system-notice reason="x">\nPlan mode active. Prove it.\n</system-notice>',
        "<context-window-reminder>security</context-window-reminder>",
        "<system-reminder>" + "deadlock " * 100_000 + "</system-reminder>",
        "change: refactor-auth\nkind: mechanical\r\nbudget: 2.50",
        "- **Change:** `migrate-db`",
    ],
    ids=lambda noise: noise[:24],
)
@pytest.mark.parametrize("prompt", ["rename foo to bar", "add a dark mode"])
def test_host_blocks_and_card_lines_are_no_evidence(noise, prompt):
    assert classify(f"{noise}\n{prompt}") == classify(f"{prompt}\n{noise}") == classify(prompt)


def test_an_unclosed_tag_hides_nothing():
    assert classify("<system-reminder> parsing has a deadlock").band == "complex"


def test_a_sentence_that_only_starts_like_a_card_line_is_read():
    assert classify("change: remove the deadlock in the pool").band == "complex"


def test_a_leading_agent_name_is_not_part_of_the_request():
    assert classify("@coder rename foo to bar").band == "simple"


def test_plan_mode_is_at_least_complex():
    assert classify("list the files", plan_mode=True).band == "complex"
    assert classify("prove that it halts", plan_mode=True).band == "reasoning"
    assert classify("<critical>\nPlan mode active.\n</critical>\nlist files").band == "complex"
    assert classify("add a plan mode toggle").band == "standard"


def test_length_alone_never_changes_a_band():
    for prompt in PROMPTS:
        padded = classify(f"{prompt}\n{'lorem ipsum ' * 400}")
        repeated = classify(f"{prompt}\n" * 8)
        assert padded.band == repeated.band == classify(prompt).band, prompt


def test_minor_signals_together_change_no_band():
    difficulty = classify("Explain the SQL in report.py, then say why the API class needs it")
    assert difficulty.signals.keys() == {"technical", "code", "multi_step", "question"}
    assert difficulty.band == "standard"


def test_words_of_argument_count_at_the_ends_of_a_long_prompt_only():
    paste, question = "lorem ipsum " * 100, "What are the trade-offs?"
    assert classify(f"Notes\n{paste}\n{question}").band == "reasoning"
    assert classify(f"Notes\n{question}\n{paste}").band == "standard"


def test_a_request_after_a_huge_paste_is_read():
    assert classify("lorem ipsum " * 900_000 + "\nfix this deadlock").band == "complex"


def test_offsets_run_from_one_down_to_two_up():
    assert [band_offset(band) for band in BANDS] == [-1, 0, 1, 2]


@seeded
@given(TEXT, st.booleans())
def test_any_text_gets_a_band_that_its_signals_explain(prompt, plan_mode):
    difficulty = classify(prompt, plan_mode=plan_mode)
    assert difficulty == classify(prompt, plan_mode=plan_mode)
    assert 0 <= difficulty.score <= 1 and 0 <= difficulty.confidence <= 1
    # The result of an internal failure does not add up, so this also shows that none happened.
    assert difficulty.score == pytest.approx(0.25 + sum(difficulty.signals.values()))
    by_score = BANDS[bisect_right((0.15, 0.35, 0.60), difficulty.score)]
    assert difficulty.band == (by_score if difficulty.confidence >= 0.35 else "complex")
    assert difficulty.band != "simple" or "simple" in difficulty.signals


@seeded
@given(TEXT)
def test_naming_a_hazard_is_never_cheaper_than_complex(prompt):
    assert band_offset(classify(f"{prompt}\nIt has a deadlock.").band) >= 1


def test_importing_the_package_reads_no_vocabulary():
    script = (
        "import sys; opened = []\n"
        "sys.addaudithook(lambda event, args: event == 'open' and opened.append(str(args[0])))\n"
        "import opsx_routing\n"
        "assert not any(path.endswith('.toml') for path in opened)\n"
        "opsx_routing.classify('x')\n"
        "assert any(path.endswith('.toml') for path in opened)\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
