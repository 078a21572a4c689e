"""Results reach their requests, and are booked once at the batch price."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from opsx_host.batch import Poller, Rates
from opsx_host.batch.port import Usage

anthropic_only = pytest.mark.parametrize("vendor", ["anthropic"], indirect=True)
openai_only = pytest.mark.parametrize("vendor", ["openai"], indirect=True)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def pauses(monkeypatch):
    """Waiting takes no time."""
    pauses = []
    monkeypatch.setattr("opsx_host.batch.Poller", lambda *args: Poller(*args, pauses.append))
    return pauses


def test_list_prices_are_exact():
    assert Rates.of([5.0, 25.0]).listed(Usage(hour_write=344_139)) == Decimal("3.44139")
    cached = Usage(input=2000, cache_read=8000)
    assert Rates.of([1.25, 10.0, 0.125]).listed(cached) == Decimal("0.0035")


@anthropic_only
@pytest.mark.parametrize(
    ("hour", "short", "read", "usd"),
    [(344_139, 0, 0, 1.720695), (1000, 2000, 4000, 0.01225)],
)
def test_anthropic_counts_cached_tokens_beside_input(project, vendor, hour, short, read, usd):
    project.batch(*project.prompts("a"))
    usage = {
        "input_tokens": 0,
        "output_tokens": 0,
        "cache_read_input_tokens": read or None,
        "cache_creation_input_tokens": hour + short,
        "cache_creation": {"ephemeral_1h_input_tokens": hour, "ephemeral_5m_input_tokens": short},
    }
    vendor.finish({"a": {"usage": usage}})
    project.batch("collect")

    spent = project.spent
    assert (spent["usd"], spent["cache_write"], spent["cache_read"]) == (usd, hour + short, read)


@openai_only
@pytest.mark.parametrize(
    ("model", "written", "usd"), [("gpt-5", 0, 0.00175), ("gpt-5.6-sol", 1500, 0.00635)]
)
def test_openai_counts_cached_tokens_within_input(project, vendor, model, written, usd):
    project.batch(*project.prompts("a"), "--model", model)
    details = {"cached_tokens": 8000, "cache_write_tokens": written}
    usage = {"input_tokens": 10_000, "output_tokens": 0, "input_tokens_details": details}
    vendor.finish({"a": {"usage": usage}})
    project.batch("collect")

    spent = project.spent
    assert (spent["usd"], spent["input"], spent["cache_read"]) == (usd, 2000 - written, 8000)


def test_a_model_outside_the_catalogue_is_booked_at_the_price_given(project, vendor):
    args = (*project.prompts("a"), "--model", "brand-new")
    assert "--price" in project.batch(*args, code=2).stderr
    project.batch(*args, "--price", "1,5", code=2)
    project.batch(*args, "--price", "2/10")
    vendor.finish()
    project.batch("collect")

    assert project.spent["usd"] == 0.002


def test_reversed_results_with_failures_are_mapped_and_booked_once(project, vendor):
    project.batch(*project.prompts(*"abcdef"))
    stops = {"d": {"stop": "max_tokens"}, "e": {"stop": "refusal"}}
    vendor.finish({"b": "expired", "c": "errored", **stops}, state="expired")
    vendor.faults["retrieve"], vendor.faults["results"] = [429], [429]
    assert project.states() == ["expired"]

    first = project.batch("collect")
    second = project.batch("collect", vendor.last.id)

    assert [(it["id"], it["status"], it["text"]) for it in lines(first.stdout)] == [
        ("a", "ok", "answer to a"),
        ("b", "expired", ""),
        ("c", "failed", ""),
        ("d", "truncated", "answer to d"),
        ("e", "refused", "answer to e"),
        ("f", "ok", "answer to f"),
    ]
    assert lines(first.stdout)[2]["error"] == "no good with ***"
    assert second.stdout == first.stdout
    assert "booked before" in second.stderr
    assert (project.spent["calls"], project.spent["usd"]) == (4, 4 * vendor.plain_usd)
    assert project.states() == ["collected"]
    assert "No batch is outstanding" in project.batch("collect", code=1).stderr


def test_a_cancelled_batch_still_yields_and_bills_what_had_finished(project, vendor):
    project.batch(*project.prompts("a", "b"))
    assert project.json("batch", "cancel", "0001")["batches"][0]["state"] == "cancelling"
    assert "has not ended" in project.batch("collect", code=1).stderr
    vendor.finish({"b": "cancelled"}, state="cancelled")

    results = lines(project.batch("collect").stdout)

    assert [it["status"] for it in results] == ["ok", "cancelled"]
    assert project.spent["usd"] == vendor.plain_usd


@openai_only
def test_a_batch_that_fails_validation_says_why_and_may_be_sent_again(project, vendor):
    project.batch(*project.prompts("a"))
    vendor.last.state, vendor.last.errors = "failed", {"data": [{"message": "queue is full"}]}

    assert "queue is full" in project.batch("status").stdout
    assert lines(project.batch("collect", code=1).stdout)[0]["error"] == "queue is full"
    assert project.spent["calls"] == 0
    project.batch(*project.prompts("a"))


@pytest.mark.parametrize("damage", ["short", "garbled", "foreign"])
def test_a_damaged_download_books_nothing_and_stays_outstanding(project, vendor, damage):
    project.batch(*project.prompts("a", "b"))
    vendor.finish()
    wrong = {
        "short": [],
        "garbled": [{"custom_id": "a", "response": {"status_code": 200}}],
        "foreign": [vendor.line("z", {}, "m")],
    }
    vendor.last.lines[1:] = wrong[damage]

    project.batch("collect", code=1)

    assert (project.spent["calls"], project.states()) == (0, ["ended"])
    vendor.finish()
    project.batch("collect")
    assert project.spent["calls"] == 2


def test_an_output_file_is_replaced_only_by_the_same_batchs_results(project, vendor):
    project.batch(*project.prompts("a"))
    vendor.finish({"a": {"text": "\x1b[2J你好\u2028"}})
    prompts, again = Path("prompts.jsonl").read_text(), ("collect", vendor.last.id, "-o", "out")

    project.batch("collect", "-o", "prompts.jsonl", code=2)
    project.batch("collect", "-o", "missing/out", code=2)
    project.batch("collect", "-o", "out")
    project.batch(*again)
    vendor.faults["results"] = [404]
    project.batch(*again, code=1)

    assert Path("prompts.jsonl").read_text() == prompts
    assert [it["text"] for it in lines(Path("out").read_text())] == ["\x1b[2J你好\u2028"]


def test_waiting_outlasts_an_outage_and_ends_with_the_batch(project, vendor, pauses):
    project.batch(*project.prompts("a", "b"))
    vendor.faults["retrieve"] = [None, *[503] * 5, None, vendor.finish]

    result = project.batch("status", "--wait", "--json")

    assert json.loads(result.stdout)["batches"][0]["state"] == "ended"
    assert "2/2" in result.stderr
    assert pauses == [1, 1.5, 2.25]


def test_one_lost_batch_does_not_keep_the_others_from_being_collected(project, vendor, pauses):
    project.batch(*project.prompts("a"))
    lost, vendor.last.id = vendor.last.id, "gone"
    project.batch(*project.prompts("b"))
    vendor.faults["retrieve"] = [None, vendor.finish]

    result = project.batch("collect", "--wait", code=1)

    assert [it["id"] for it in lines(result.stdout)] == ["b"]
    assert "404" in result.stderr
    project.batch("cancel", lost, "--forget")
    assert project.states() == ["forgotten", "collected"]


@anthropic_only
def test_a_system_prompt_is_cached_for_an_hour_only_when_that_can_pay(project, vendor):
    project.batch(*project.prompts("a", "b", system="Be brief."))
    project.batch(*project.prompts("a", "b", "c", system="Be brief."))

    marks = [batch.requests["a"]["system"][0].get("cache_control") for batch in vendor.batches]
    assert marks == [None, {"type": "ephemeral", "ttl": "1h"}]
