"""Nothing is bought unasked, past a cap, or twice."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest

anthropic_only = pytest.mark.parametrize("vendor", ["anthropic"], indirect=True)
openai_only = pytest.mark.parametrize("vendor", ["openai"], indirect=True)


def start(*args):
    command = [sys.executable, "-c", "from opsx_host.cli import main; main()", "batch", *args]
    return subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A test run in the background may have inherited an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_the_estimate_comes_first_and_only_a_yes_sends(project, vendor, answer):
    args = project.prompts("a")[:-1]

    declined = project.batch(*args, input=answer, code=1)

    assert declined.output.index("Estimate: up to $") < declined.output.index("Submit?")
    assert "--yes" in declined.stderr
    assert vendor.calls == []
    assert project.batch(*args, input="y\n").stdout.count(vendor.last.id) == 1
    assert vendor.keys == {project.key}


@anthropic_only
def test_a_dry_run_needs_neither_key_nor_sdk(project, vendor, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setitem(sys.modules, "anthropic", None)

    plan = project.json("batch", *project.prompts("ab", max_tokens=1000), "--dry-run")

    # Three tokens in at $5 and a thousand out at $25, halved.
    assert (plan["id"], plan["estimate_usd"]) == (None, 0.0125075)
    assert (vendor.calls, project.states()) == ([], [])


def test_a_missing_key_or_sdk_names_the_fix(project, vendor, monkeypatch):
    args, variable = project.prompts("a"), f"{vendor.name.upper()}_API_KEY"
    monkeypatch.setitem(sys.modules, vendor.name, None)
    no_sdk = project.batch(*args, code=1).stderr
    monkeypatch.setenv(variable, "sk-one two")
    bad_key = project.batch(*args, code=1).stderr
    monkeypatch.delenv(variable)

    assert f"{variable} is not set" in project.batch(*args, code=1).stderr
    assert variable in bad_key
    assert "sk-one" not in bad_key
    assert "uv sync --extra batch" in no_sdk
    assert 'uv tool install --force ".[batch]"' in no_sdk


@anthropic_only
def test_with_two_keys_the_provider_must_follow_from_the_arguments(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", project.key)
    project.change("one")
    args = ("batch", "submit", "one", "--dry-run")

    assert "--provider" in project.run(*args, code=2).stderr
    assert project.json(*args, "--model", "GPT-5")["provider"] == "openai"


@anthropic_only
def test_other_commands_load_no_sdk(vendor):
    script = "import sys, opsx_host.cli, opsx_host.batch; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout

    assert "opsx_host.batch" in loaded.split()
    assert not {"anthropic", "openai", "rich"} & set(loaded.split())


def test_a_429_is_retried_until_there_is_one_batch(project, vendor):
    vendor.faults["create"] = [429, 429]
    vendor.faults["upload"] = [429]

    project.batch(*project.prompts("a"))

    assert (vendor.calls.count("create"), len(vendor.batches)) == (3, 1)


@pytest.mark.parametrize("faults", [[429] * 5, [400], [401]])
def test_a_refused_batch_leaves_nothing_in_the_way_of_a_retry(project, vendor, faults):
    vendor.faults["create"] = list(faults)

    assert "No batch was created" in project.batch(*project.prompts("a"), code=1).stderr
    assert project.states() == []
    project.batch(*project.prompts("a"))
    assert len(vendor.batches) == 1


def test_a_server_that_is_down_leaves_no_attempt(project, vendor, monkeypatch):
    monkeypatch.setattr("opsx_host.batch._vendor._RETRIES", 0)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        url = f"http://me:hunter2@127.0.0.1:{ours.getsockname()[1]}"
        monkeypatch.setenv(f"{vendor.name.upper()}_BASE_URL", url)
        refusal = project.batch(*project.prompts("a"), code=1).stderr

    assert "does not answer" in refusal
    assert "hunter2" not in refusal
    assert project.states() == []


@pytest.mark.parametrize("fault", ["lost", 500])
def test_a_create_with_no_clear_answer_is_never_sent_again_unasked(project, vendor, fault):
    vendor.faults["create"] = [fault]

    assert "may exist" in project.batch(*project.prompts("a"), code=1).stderr
    assert "may already be in a batch" in project.batch(*project.prompts("a"), code=1).stderr
    assert vendor.calls.count("create") == 1


def test_an_attempt_that_created_nothing_can_be_forgotten(project, vendor):
    vendor.faults["create"] = [500]
    project.batch(*project.prompts("a"), code=1)
    status = project.json("batch", "status", code=1)

    assert "lists no such batch" in status["warnings"][0]
    project.batch("cancel", status["batches"][0]["id"], "--forget")
    project.batch(*project.prompts("a"))
    assert project.states() == ["running"]


@openai_only
def test_a_lost_batch_is_found_by_its_tag(project, vendor):
    vendor.faults["create"] = ["lost"]
    project.batch(*project.prompts("a"), code=1)
    ours = vendor.last
    vendor.add(ours.requests)

    assert [row["id"] for row in project.json("batch", "status")["batches"]] == [ours.id]


@anthropic_only
def test_a_lost_batch_with_no_tag_is_adopted_only_on_the_users_word(project, vendor):
    vendor.faults["create"] = ["lost"]
    project.batch(*project.prompts("a"), code=1)
    ours, larger = vendor.last, vendor.add({"x": {}, "y": {}})
    status = project.json("batch", "status", code=1)
    attempt = status["batches"][0]["id"]

    assert ours.id in status["warnings"][0]
    assert larger.id not in status["warnings"][0]
    project.batch("adopt", attempt, larger.id, code=1)
    project.batch("adopt", attempt, ours.id)
    vendor.finish(batch=ours)
    assert json.loads(project.batch("collect").stdout)["text"] == "answer to a"


def test_ctrl_c_while_the_provider_answers_still_saves_the_id(project, vendor):
    vendor.faults["create"] = [lambda: (process.send_signal(signal.SIGINT), time.sleep(0.2))]
    process = start(*project.prompts("a"))
    output, _ = process.communicate(timeout=120)

    assert (process.returncode, "Traceback" in output) == (1, False)
    assert f"Submitted {vendor.last.id}" in output
    assert [row["id"] for row in project.json("batch", "status")["batches"]] == [vendor.last.id]
    assert "list" not in vendor.calls


@openai_only
def test_a_killed_submit_is_recovered(project, vendor):
    vendor.faults["create"] = [lambda: process.kill()]
    process = start(*project.prompts("a"))
    process.communicate(timeout=120)

    project.batch(*project.prompts("a"), code=1)
    assert (project.states(), len(vendor.batches)) == (["running"], 1)


@openai_only
def test_two_racing_submits_never_buy_two_batches(project, vendor):
    project.states()
    both_planned = threading.Barrier(2, timeout=100)
    vendor.faults["upload"] = [both_planned.wait] * 2
    args = project.prompts("a")
    racers = [start(*args), start(*args)]
    outputs = [racer.communicate(timeout=120)[0] for racer in racers]

    assert len(vendor.batches) <= 1
    assert any("already" in output for output in outputs)


def test_the_same_prompts_are_sent_again_only_on_request(project, vendor):
    project.batch(*project.prompts("a", "b"))
    assert vendor.last.id in project.batch(*project.prompts("b", "a"), code=1).stderr
    vendor.finish()
    project.batch("collect")
    assert "--again" in project.batch(*project.prompts("a", "b"), code=1).stderr

    project.batch(*project.prompts("a", "b"), "--again")

    assert len(vendor.batches) == 2


@anthropic_only
def test_outstanding_batches_count_against_a_cap_until_collected(project, vendor):
    project.change("one")
    project.config("budget: {usd: 0.08}\n")
    project.batch(*project.prompts("a"), "--change", "one")
    second = (*project.prompts("b"), "--change", "one", "--again")

    refusal = project.batch(*second, code=1).stderr

    assert "hold $0.051" in refusal
    assert "opsx budget raise --change one --usd" in refusal
    vendor.finish()
    project.batch("collect")
    project.batch(*second)


@anthropic_only
def test_token_caps_and_the_cap_outside_changes_hold_too(project, vendor):
    project.change("one")
    project.config("budget: {tokens: 4000}\n")

    assert "--tokens" in project.batch(*project.prompts("a"), "--change", "one", code=1).stderr
    assert "budget.tokens" in project.batch(*project.prompts("a"), code=1).stderr
    project.config("budget: {session_usd: 0.08}\n")
    project.batch(*project.prompts("a"))
    assert "session_usd" in project.batch(*project.prompts("b"), code=1).stderr
    assert len(vendor.batches) == 1


@anthropic_only
def test_a_cap_that_cannot_be_read_is_named_before_the_question(project):
    project.config("budget: {usd: five}\n")

    shown = project.batch(*project.prompts("a")[:-1], code=1).stderr

    assert shown.index("five") < shown.index("Submit?")
