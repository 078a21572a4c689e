"""`opsx status`, `budget`, `attention` and `pack`."""

import json
import time

import pytest


def cap(host, *args):
    [row] = host.data("budget", *args)["budgets"]
    return row["cap_usd"], row["cap_tokens"]


@pytest.mark.parametrize(
    ("command", "data"),
    [("status", {"changes": []}), ("budget", {"budgets": []}), ("attention", {"items": []})],
)
def test_outside_a_project_the_lists_are_empty(host, opsx, command, data):
    assert host.data(command) == data
    assert opsx(command).exit_code == 0


def test_status_and_attention_have_their_promised_shapes(host, begin):
    begin("budget: {usd: 1}", metered=True, tasks="- [x] a\r\n- [ ] b\r\n")
    host.drain("main", 0.3)

    [change], [item] = host.data("status")["changes"], host.items

    assert (change["name"], change["done"], change["total"]) == ("add-login", 1, 2)
    assert (change["budget"]["state"], change["budget"]["billed_usd"]) == ("paused", 1.2)
    assert set(item) >= {"id", "kind", "change", "message"}
    assert (item["kind"], item["change"]) == ("budget", "add-login")


@pytest.mark.parametrize(
    ("text", "usd"),
    [
        *[
            (text, 2.5)
            for text in ("2.5", "$2.50", " 2.50 ", "US$ 2.50", "2.5 USD", "２.５", "2,50")
        ],
        *[("$1,500", 1500), ("1,500.25", 1500.25), (".5", 0.5), ("0", 0), ("OFF", None)],
    ],
)
def test_dollars_are_read_as_people_type_them(host, text, usd):
    host.change()

    assert cap(host, "set", "--usd", text) == (usd, 20_000_000)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [("500k", 500_000), ("1.5M", 1_500_000), ("2,000,000", 2_000_000), ("1_000", 1000)],
)
def test_tokens_are_read_as_people_type_them(host, text, tokens):
    host.change()

    assert cap(host, "set", "--tokens", text) == (25, tokens)


@pytest.mark.parametrize(
    ("option", "text"),
    [("--usd", t) for t in ("1,500", "1234,567", "-1", "1e10", "nan", "5k", "R$5", "")]
    + [("--tokens", t) for t in ("20.000", "1.5", "$5", "9" * 30)],
)
def test_an_amount_that_could_be_misread_is_refused(host, opsx, option, text):
    host.change()

    result = opsx("budget", "set", option, text, "--json")

    assert (result.exit_code, result.stdout) == (2, "")
    assert "Write it like" in result.stderr
    assert cap(host) == (25, 20_000_000)


def test_raising_adds_and_leaves_the_other_cap_and_no_cap_as_they_are(host):
    host.change()

    assert cap(host, "raise", "--usd", "5") == (30, 20_000_000)
    assert cap(host, "raise", "--tokens", "1M") == (30, 21_000_000)
    assert cap(host, "set", "--usd", "off") == (None, 21_000_000)
    assert cap(host, "raise", "--usd", "5") == (None, 21_000_000)


def test_with_no_name_raise_means_what_is_paused_and_set_never_guesses(host, opsx):
    del host.models["plan"]
    host.opsx_yml("budget: {session_usd: 1}")
    host.start()
    host.drain("main", 0.3)
    host.change()

    refused = opsx("budget", "set", "--usd", "5")

    assert refused.exit_code == 2
    assert "add-login, session:main" in refused.stderr
    assert cap(host, "raise", "--usd", "5") == (6, 20_000_000)


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ("budget --usd 5", 2),
        ("budget set", 2),
        ("budget lower --usd 5", 2),
        ("budget set --change add-logn --usd 5", 1),
        ("attention resolve ffff", 1),
        ("pack ghost", 1),
        ("pack ../changes/add-login", 1),
        ("pack", 2),
    ],
)
def test_a_mistake_has_its_exit_code_and_prints_no_data(host, opsx, args, code):
    host.change()

    result = opsx(*args.split(), "--json")

    assert (result.exit_code, result.stdout) == (code, "")
    assert result.stderr


def test_an_item_is_resolved_once_by_enough_of_its_id_whatever_the_clocks_say(host, begin, opsx):
    host.now = time.time() + 3600
    begin()
    for _ in range(3):
        host.review("revise")
    [item] = host.items

    assert opsx("attention", "resolve", item["id"][:2]).exit_code == 1
    assert host.data("attention", "resolve", item["id"][:6].upper()) == {"resolved": item}
    assert opsx("attention", "resolve", item["id"]).exit_code == 1
    assert host.delegate("coder", "Go.") is None


def test_the_pack_is_what_an_agent_gets_and_stays_text_in_a_terminal(host, begin, opsx):
    folder = begin()
    (folder / "design.md").write_text("Clear\x1b[2J")
    host.dispatch("coder")

    [given] = [effect.texts for effect in host.effects if getattr(effect, "hoist", False)]

    assert host.data("pack", "add-login") == {"change": "add-login", "pack": given[0]}
    shown = opsx("pack", "add-login", "--resume", color=True).stdout
    assert "\x1b" not in shown
    assert "Runs: coder 1" in shown


def test_the_locale_chooses_chinese(host, opsx, monkeypatch):
    host.change()
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")

    assert "任务 0/2" in opsx("status").stdout
    assert "不是美元金额" in opsx("budget", "set", "--usd", "五").stderr


def test_a_cap_waits_for_the_first_change(opsx):
    result = opsx("budget", "set", "--change", "add-login", "--usd", "3", "--json")

    assert json.loads(result.stdout)["budgets"][0]["cap_usd"] == 3
    assert opsx("budget", "set", "--change", "../up", "--usd", "3").exit_code == 1
