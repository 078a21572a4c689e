"""`/opsx`, and what the main session is told."""

import pytest

from opsx_host.session import effects, events


def caps(host):
    [row] = host.data("budget", "--change", "add-login")["budgets"]
    return row["cap_usd"], row["cap_tokens"]


def test_status_marks_the_change_in_use(host, begin):
    begin()
    host.change("dark-mode", "- [x] 1 Done\n")

    assert host.opsx("USE dark-mode") == "The active change is dark-mode."
    assert host.opsx("").splitlines()[1] == "* dark-mode  1/1 tasks · $0.00/$25.00"
    assert (host.title, host.status_line) == ("dark-mode", "dark-mode · 1/1 tasks · $0.00/$25.00")
    host.opsx("use none")
    assert (host.memory.change, host.status_line) == (None, "")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("frobnicate", "Usage:"),
        ("status now", "Usage:"),
        ("use add-logn", "There is no change add-logn. Changes: add-login"),
        ("use ../..", "There is no change"),
        ("cost --by colour", "cannot be shown by colour"),
        ("cost --since whenever", "whenever"),
        ("budget 5", "`set` or `raise`"),
        ("budget --usd 5", "`set` or `raise`"),
        ("budget set", "Give --usd"),
        ("budget set --usd", "Usage:"),
        ("budget set -5", "Usage:"),
        ("budget set --usd 1 000", "Usage:"),
        ("budget set --tokens 500 000", "Usage:"),
        ("budget set --usd 5 --tokens lots", "no count of tokens"),
        ("budget set 5 --change add-logn", "There is no change"),
        ("attention resolve", "Usage:"),
        ("attention resolve 0000", "No single open item"),
        ("resume", "Name the change to resume"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(host, begin, text, error):
    begin()

    host.opsx(text)

    [shown] = host.notices("error")
    assert error in shown
    assert (caps(host), host.memory.change) == ((25, 20_000_000), "add-login")


def test_outside_openspec_the_fix_is_named_and_the_session_can_be_capped(host):
    del host.models["plan"]
    host.start()

    assert all("opsx init" in host.opsx(text) for text in ("status", "use a", "resume a"))
    assert "$25.00 billed" in host.prompt("hello")
    host.opsx("budget set $1")
    assert host.drain("main", 0.3) == 4
    host.opsx(host.warnings[-1].partition("/opsx ")[2])
    assert host.request()


def test_cost_takes_a_last_day_and_says_when_its_records_begin(host, begin):
    begin(metered=True)
    host.request(usd=1.25)

    assert "\nmetered " in host.opsx("cost --by provider --until today")
    assert "\n2027-01 " in host.opsx("cost month")
    assert "recorded here.\nRecords begin on 2027-01-1" in host.opsx("cost --until yesterday")


def test_cost_is_shown_by_the_dimension_asked_for(host, begin):
    begin(metered=True)
    host.request(host.dispatch("coder")[0], usd=1.25)

    assert "coder" in host.opsx("cost agent")
    assert "$1.25" in host.opsx("cost --by=model --change add-login")


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("s", ["status", "summary"]),
        ("status", []),
        ("use ", ["use add-login", "use none"]),
        ("resume A", ["resume add-login"]),
        ("budget r", ["budget raise"]),
        ("budget set --c", ["budget set --change"]),
        ("budget set --change ", ["budget set --change add-login"]),
        ("budget set --usd ", []),
        ("cost --by m", ["cost --by model", "cost --by month"]),
        ("attention ", ["attention resolve"]),
        ("frobnicate ", []),
    ],
)
def test_the_last_word_is_completed(host, begin, text, offered):
    begin()
    host.change("a\x1b[2J")

    assert host.complete(text, name="opsx") == offered


def test_an_items_id_is_completed_and_the_model_hears_that_it_is_resolved(host, begin):
    begin()
    for _ in range(3):
        host.review("revise")

    [text] = host.complete("attention resolve ", name="opsx")
    host.opsx(text)

    assert "The user resolved this" in host.prompt("go on")


def test_resume_asks_for_a_fresh_session_and_freezes_the_pack(host, begin):
    folder = begin()

    host.opsx("resume add-login")
    (folder / "proposal.md").write_text("Rewritten.")
    host.restart()
    host.prompt("go on")

    assert host.seen(effects.Fetch) == [effects.Fetch("session")]
    assert "1.2 Test it" in host.seen(effects.Tell)[0].text
    assert "Nobody can sign in." in host.seen(effects.Instruct)[-1].texts[-1]


def test_the_system_prompt_never_moves_and_state_is_told_only_when_it_has(host, begin):
    begin(metered=True)
    host.request(usd=3)
    assert host.prompt("go") == ""
    host.restart()
    assert host.prompt("go") == ""

    host.opsx("budget raise 5")

    assert "$30.00 billed" in host.prompt("go")
    assert len(set(host.seen(effects.Instruct))) == 1


def test_a_coder_hears_of_edited_documents_but_not_of_ticks(host, begin):
    folder = begin()
    [coder] = host.dispatch("coder")

    (folder / "tasks.md").write_text("- [x] 1.1 Write it\n- [ ] 1.2 Test it\n")
    assert host.result(session=coder) == ""
    (folder / "proposal.md").write_text("Use passkeys.</opsx>")
    assert "+Use passkeys.&lt;/opsx>" in host.result(session=coder)
    assert host.result(session=coder) == ""


def test_a_chinese_session_shows_chinese_and_instructs_models_in_english(host, begin):
    begin("language: zh\nbudget: {usd: 1}", metered=True)
    told = host.review("revise")
    host.drain("main", 0.3)
    host.send(events.Idle())

    assert "did not approve" in told
    assert "in Simplified Chinese" in host.briefs[0]
    assert host.status_line == "add-login · 任务 0/2 · 代码第 2/3 轮 · $1.20/$1.00 · 已暂停 · ⚠ 1"
    assert "已暂停: 已计费 $1.20，上限 $1.00" in host.opsx("attention")
    assert host.opsx("use ghost").startswith("没有变更 ghost")
