"""Proposal reviews: what the reviewer is sent, and what its verdict counts for."""

import json
import shutil

import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from opsx_host.ledger import Cost, Verdict

anthropic_only = pytest.mark.parametrize("vendor", ["anthropic"], indirect=True)

FINDING = {"severity": "P1", "message": "No lockout is specified.", "file": "proposal.md"}


def report(verdict, *findings):
    fields = {"status": "done", "summary": "Read it.", "verdict": verdict, "findings": findings}
    return {"text": json.dumps(fields)}


def outcomes(project, *ids, **options):
    (batch,) = project.json("batch", "collect", *ids, **options)["batches"]
    return {it["change"]: it["review"] and it["review"]["outcome"] for it in batch["results"]}


def drained(value):
    """Pydantic checks an iterable only as it is read."""
    if isinstance(value, dict):
        return {key: drained(item) for key, item in value.items()}
    return [drained(item) for item in value] if hasattr(value, "__next__") else value


def test_a_review_goes_to_the_critic_at_its_highest_effort_with_the_pack(project, vendor):
    project.change("add-login")
    critic = project.json("pick", "--provider", vendor.name)["agents"]["proposal-reviewer"]

    project.batch("submit", "add-login", "--yes")

    (sent,) = vendor.last.requests.values()
    if vendor.name == "anthropic":
        system, prompt = sent["system"][0]["text"], sent["messages"][0]["content"]
        effort, shape = sent["output_config"]["effort"], sent["output_config"]["format"]
        sdk_type = MessageCreateParamsNonStreaming
    else:
        system, prompt = sent["instructions"], sent["input"]
        effort, shape = sent["reasoning"]["effort"], sent["text"]["format"]
        sdk_type = ResponseCreateParamsNonStreaming
    adapter = TypeAdapter(sdk_type)
    assert drained(adapter.validate_python(sent)) == sent
    assert (f"{vendor.name}/{sent['model']}", effort) == (critic["model"], "max")
    assert prompt.startswith(project.json("pack", "add-login")["pack"])
    assert system.startswith("You are the proposal reviewer.")
    assert "- **P0**: " in system
    assert "has no tools" in system
    assert "skill://" not in system
    assert {"status", "verdict", "findings"} < set(shape["schema"]["required"])


@anthropic_only
def test_a_named_model_is_used_with_a_warning_if_it_is_weaker(project, vendor):
    project.change("one")

    result = project.batch("submit", "one", "--yes", "--model", "anthropic/claude-haiku-4-5")

    sent = vendor.last.requests["review-1"]
    assert "below the critic's" in result.stderr
    assert sent["thinking"] == {"type": "enabled", "budget_tokens": 48_000}
    assert "effort" not in sent["output_config"]


def test_reviews_become_verdicts_findings_and_costs_of_their_own_changes_once(project, vendor):
    folders = [project.change(name) for name in ("four", "one", "three", "two")]
    project.batch("submit", "one", "two", "three", "four", "--yes", "--model", vendor.model)
    replies = [report("approve"), report("approve", FINDING), "expired", {"text": "Looks fine"}]
    vendor.finish(dict(zip(vendor.last.requests, replies, strict=True)), state="expired")
    expected = {"one": "approve", "two": "revise", "three": None, "four": "unreadable"}

    assert outcomes(project) == expected
    assert outcomes(project, vendor.last.id) == expected
    assert FINDING["message"] in project.batch("collect", vendor.last.id).stdout
    assert (folders[3] / "scratchpad.md").read_text().count(FINDING["message"]) == 1
    assert [event.item.name for event in project.events(Verdict)] == ["one", "two", "four"]
    assert [(it.item.name, it.source, it.billing) for it in project.events(Cost)] == [
        (name, "batch", "payg") for name in ("one", "two", "four")
    ]


@anthropic_only
@pytest.mark.parametrize("verdict", ["approve", "revise"])
def test_a_review_of_documents_that_have_changed_is_billed_and_counts_for_nothing(
    project, vendor, verdict
):
    _, archived, ticked = (project.change(name) for name in ("edited", "gone", "ticked"))
    project.batch("submit", "--all", "--yes")
    project.change("edited", "## Why\nSomething else entirely.\n")
    shutil.rmtree(archived)
    (ticked / "tasks.md").write_text("- [x] 1.1 Add the form\n")
    vendor.finish(default=report(verdict))

    assert outcomes(project) == {"edited": "stale", "gone": "stale", "ticked": verdict}
    assert [event.item.name for event in project.events(Verdict)] == ["ticked"]
    assert project.spent["calls"] == 3


@anthropic_only
def test_a_review_that_was_cut_off_uses_no_round_and_may_be_sent_again(project, vendor):
    project.change("one")
    project.batch("submit", "one", "--yes")
    vendor.finish(default={**report("approve"), "stop": "max_tokens"})

    assert outcomes(project, code=1) == {"one": None}
    assert (project.events(Verdict), project.spent["calls"]) == ([], 1)
    project.batch("submit", "one", "--yes")


@anthropic_only
def test_a_second_round_sees_the_findings_and_two_rejections_stop_the_loop(project, vendor):
    for draft in ("first", "second"):
        project.change("one", f"## Why\nThe {draft} draft.\n")
        project.batch("submit", "one", "--yes")
        vendor.finish(default=report("revise", FINDING))
        project.batch("collect")
    project.change("one", "## Why\nThe third draft.\n")

    assert FINDING["message"] in vendor.last.requests["review-1"]["messages"][0]["content"]
    assert [item["kind"] for item in project.json("attention")["items"]] == ["review"]
    assert "has stopped" in project.batch("submit", "one", "--yes", code=1).stderr


@anthropic_only
def test_all_leaves_out_what_is_approved_unchanged_outstanding_or_over_budget(project, vendor):
    for name in ("approved", "capped", "outstanding", "unchanged", "wanted"):
        project.change(name)
    project.run("budget", "set", "--change", "capped", "--usd", "1")
    project.batch("submit", "approved", "unchanged", "--yes")
    vendor.finish({"review-1": report("approve"), "review-2": report("revise", FINDING)})
    project.batch("collect")
    project.batch("submit", "outstanding", "--yes")

    plan = project.json("batch", "submit", "--all", "--yes")

    assert [item["change"] for item in plan["items"]] == ["wanted"]
    assert len(plan["warnings"]) == 4
    assert "wanted is already in" in project.batch("submit", "--all", "--yes", code=1).stderr


@anthropic_only
def test_a_reviewer_without_tools_gets_every_document_or_is_not_asked(project, vendor):
    design = project.change("one") / "design.md"
    design.write_text("word " * 100_000)
    assert "cannot be sent" in project.batch("submit", "one", "--yes", code=1).stderr
    design.write_text("word " * 20_000 + "the end")

    project.batch("submit", "one", "--yes")

    assert "the end" in vendor.last.requests["review-1"]["messages"][0]["content"]
    design.write_text("word " * 20_000 + "another end")
    vendor.finish(default=report("approve"))
    assert outcomes(project) == {"one": "stale"}


@anthropic_only
def test_a_reviewers_words_cannot_steer_the_terminal(project, vendor):
    project.change("one")
    project.batch("submit", "one", "--yes")
    vendor.finish(default=report("revise", {**FINDING, "message": "\x1b[2Jgone"}))

    assert "\\x1b[2Jgone" in project.batch("collect").stdout


@anthropic_only
def test_credentials_that_a_review_quotes_are_neither_stored_nor_shown(
    project, vendor, monkeypatch
):
    monkeypatch.setenv("ACME_TOKEN", "opaque-value-1")
    folder, _ = project.change("current"), project.change("edited")
    project.batch("submit", "--all", "--yes")
    project.change("edited", "## Why\nSomething else entirely.\n")
    finding = {**FINDING, "message": "It has opaque-value-1 and DB_PASS=hunter2 in it."}
    vendor.finish(default=report("revise", finding))

    shown = project.batch("collect", "--json").stdout

    for text in (shown, (folder / "scratchpad.md").read_text(), str(project.events(Verdict))):
        assert "It has [secret] and DB_PASS=[secret] in it." in text
        assert "opaque-value-1" not in text
        assert "hunter2" not in text


@anthropic_only
def test_a_review_gets_a_bounded_part_of_a_long_scratchpad(project, vendor):
    (project.change("one") / "scratchpad.md").write_text(f"- {'x' * 90}\n" * 5000)

    project.batch("submit", "one", "--yes")

    prompt = vendor.last.requests["review-1"]["messages"][0]["content"]
    assert len(prompt.partition("</opsx-pack>")[2]) <= 24_000
    assert "older notes, in openspec/changes/one/scratchpad.md" in prompt
