"""`opsx run` and `/opsx run`, through real omp, git, pytest and OpenSpec."""

import base64
import itertools
import json
import runpy
import threading
import time
from pathlib import Path

import pytest

from harness import CATALOGUE, Model, call, calls, fail, say
from harness.changes import approve, commit, done, on, requests_of, revise, spend
from harness.quota import limit, report
from harness.runs import (
    add_project,
    build,
    change_of,
    documents,
    git,
    is_first_turn,
    outcomes,
    run,
    works,
)

DOT = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "YPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)
VENDORS = Path(__file__).parents[2] / "packages/opsx-host/tests/batch/vendors.py"


def files_of(world):
    paths = (path for path in world.project.rglob("*") if ".git" not in path.parts)
    return {path: path.read_bytes() for path in paths if path.is_file()}


def test_three_changes_end_as_two_verified_branches_and_one_stop(planned):
    world = add_project(planned, "base", "after", "broken")
    world.write("openspec/changes/after/.openspec.yaml", "schema: spec-driven\ndepends_on: [base]")
    attempts = itertools.count()

    def never_passes(request):
        return build("broken", f"assert {next(attempts)} < 0") if is_first_turn(request) else done()

    world.server.on(kind="subagent", any="Active change: broken").reply(never_passes, loop=True)
    changes = run(works(world), "--all", code=1)

    assert outcomes(changes) == {"base": "verified", "after": "verified", "broken": "stopped"}
    assert {request.kind for request in world.server.requests} <= {"subagent", "hint"}
    assert sorted(map(change_of, requests_of(world, "code-reviewer"))) == ["after", "base"]
    assert "test_base.py" in git(world, "ls-tree", "--name-only", "opsx/after")
    assert "**Verified**" in world.opsx("summary", "after").check().stdout
    assert "verified on opsx/base" in world.opsx("status").check().stdout
    assert world.processes() == {}
    requests = len(world.server.requests)
    assert run(world, "--all", code=1) == changes
    assert len(world.server.requests) == requests
    source = world.project
    for name in ("base", "after"):
        git(world, "clone", "--branch", f"opsx/{name}", str(source), str(world.root / name))
        world.project = world.root / name
        world.opsx("check", name).check()


def test_a_request_is_planned_reviewed_built_and_pushed(planned):
    world = add_project(planned, checks="true")
    git(world, "init", "--bare", "../origin")
    git(world, "remote", "add", "origin", str(world.root / "origin"))
    writes = [call("write", path=path, content=text) for path, text in documents("cart").items()]
    on(world, "planner").reply(calls(*writes), done())
    on(world, "planner").reply(call("write", path=writes[0].calls[0].args["path"], content="Ok"))
    on(world, "proposal-reviewer").reply(revise("Say why."), approve())

    changes = run(works(world), "cart", "--request", "Add a cart.\nbudget: none of it", "--push")

    assert "Add a cart." in requests_of(world, "proposal-reviewer")[0].text
    assert "Say why." in requests_of(world, "planner")[-1].text
    assert changes["cart"]["commit"] in git(world, "ls-remote", "origin", "opsx/cart")
    assert not (world.project / "openspec/changes/cart").exists()
    assert "`test_cart.py`" in world.opsx("summary", "cart").check().stdout


@pytest.fixture
def vendor():
    vendor = runpy.run_path(str(VENDORS))["Anthropic"]()
    yield vendor
    vendor.server.shutdown()
    vendor.server.server_close()


@pytest.mark.parametrize("billed", [True, False])
def test_only_a_billed_proposal_review_goes_to_the_batch_api(planned_once, vendor, billed):
    world = add_project(planned_once, checks="true")
    world.env |= {"ANTHROPIC_BASE_URL": vendor.url, "ANTHROPIC_API_KEY": "key-for-batches"}
    if billed:
        world.set_models({"metered": CATALOGUE["plan"]})
    writes = [call("write", path=path, content=text) for path, text in documents("cart").items()]
    on(world, "planner").reply(calls(*writes), done())
    approval = json.dumps({"status": "done", "summary": "Sound.", "verdict": "approve"})
    vendor.faults["retrieve"].append(lambda: vendor.finish(default={"text": approval}))

    changes = run(works(world), "cart", "--request", "Add a cart.", "--batch")

    assert outcomes(changes) == {"cart": "verified"}
    reviews = len(vendor.batches), len(requests_of(world, "proposal-reviewer"))
    assert reviews == ((1, 0) if billed else (0, 1))


def test_the_coder_climbs_its_ladder_after_a_failed_check_and_a_rejection(planned):
    world = add_project(planned, "one", checks="! grep -qs False test_one.py")
    for body in ("assert False", "assert 1", "assert 2"):
        on(world, "coder").reply(build("one", body), done())
    on(world, "code-reviewer").reply(revise(), approve())

    assert outcomes(run(world, "one")) == {"one": "verified"}

    coders = [(request.model, request.effort) for request in requests_of(world, "coder")[::2]]
    top = "claude-fable-5-1"
    assert coders == [("gemini-3.8-flash", "high"), (top, "high"), (top, "xhigh")]


@pytest.mark.parametrize("answer", [done("All done."), say("All done.")], ids=["report", "prose"])
def test_a_coder_that_only_says_that_it_is_done_is_stopped_after_two(planned_once, answer):
    world = add_project(planned_once, "one", checks="true")
    on(world, "coder").reply(answer, loop=True)

    assert outcomes(run(world, "one", code=1)) == {"one": "stopped"}
    assert world.opsx("ledger", "export").stdout.count('"dispatch"') == 2
    assert requests_of(world, "code-reviewer") == []


def test_a_failing_commit_hook_goes_to_the_coder(planned_once):
    world = add_project(planned_once, "one", checks="true")
    hook = world.write(".git/hooks/pre-commit", "#!/bin/sh\n[ -e fixed ] || ! echo Add fixed\n")
    hook.chmod(0o755)
    on(world, "coder", any="Add fixed").reply(call("write", path="fixed", content="yes"), done())

    assert outcomes(run(works(world), "one")) == {"one": "verified"}
    assert "fixed" in git(world, "ls-tree", "--name-only", "opsx/one").split()


def test_checks_that_need_ignored_files_fail_before_any_request_until_they_are_named(planned_once):
    world = planned_once
    world.write(".gitignore", ".env\npackages\n")
    world.write(".env", "MODE=test\n")
    check = "test -e .env && test -e packages"
    add_project(world, "one", checks=check)

    message = run(works(world), "one", code=1)["one"]["message"]
    assert all(key in message for key in ("run.setup", "run.copy"))
    assert world.server.requests == []

    settings = f"checks: ['{check}']\nrun: {{copy: [.env], setup: [touch packages made]}}"
    world.opsx_yml(settings, project=True)
    assert outcomes(run(world, "one")) == {"one": "verified"}
    changed = git(world, "diff", "--name-only", "main", "opsx/one").split()
    assert [path for path in changed if not path.startswith("openspec/")] == ["test_one.py"]


def test_a_check_that_hangs_is_ended_with_its_children(planned_once):
    world = add_project(planned_once, "one")
    check = "test ! -e test_one.py || (sleep 300 & sleep 300)"
    world.opsx_yml(f"checks: [{{run: '{check}', timeout: 1}}]", project=True)

    assert outcomes(run(works(world), "one", code=1)) == {"one": "stopped"}
    assert "ended at its timeout" in requests_of(world, "coder")[-1].text
    assert world.processes() == {}


def test_a_dirty_checkout_is_untouched_and_earlier_work_is_continued(planned_once):
    world = add_project(planned_once, "one", checks="true")
    git(world, "switch", "-c", "opsx/one")
    world.write("earlier.py", "kept = True\n")
    commit(world)
    git(world, "switch", "main")
    world.write("test_start.py", "staged\n")
    git(world, "add", ".")
    world.write("notes.txt", "untracked\n")
    before = files_of(world), (world.project / ".git/index").read_bytes(), git(world, "show", "-s")
    on(world, "coder").reply(call("write", path="half.py", content="half = True\n"))
    on(world, "coder").reply(done("Which database?", status="blocked"))

    assert outcomes(run(works(world), "one", code=1)) == {"one": "blocked"}
    [item] = world.opsx("attention", "--json").json()["items"]
    world.opsx("attention", "resolve", item["id"]).check()
    assert outcomes(run(world, "one")) == {"one": "verified"}

    card = requests_of(world, "code-reviewer")[0].text
    assert all(line in card for line in ("+kept = True", "+half = True"))
    after = files_of(world), (world.project / ".git/index").read_bytes(), git(world, "show", "-s")
    assert after == before


def test_a_plan_that_is_spent_in_mid_run_is_waited_for_and_the_next_run_goes_on(planned):
    world = add_project(planned, "one", checks="true")
    world.set_usage("plan", report(limit(0.5)))

    def spent(request):
        world.set_usage("plan", report(limit(1, resets_in=7200)))
        return fail(429, "You have hit your usage limit.", headers={"retry-after": "7200"})

    rule = on(world, "code-reviewer").reply(spent, loop=True)
    assert outcomes(run(works(world), "one", "--until", "20s", code=4)) == {"one": "waiting"}
    assert world.processes() == {}

    rule.replies.clear()
    world.set_usage("plan", report(limit(0)))
    assert outcomes(run(world, "one")) == {"one": "verified"}
    assert len(requests_of(world, "coder")) == 2
    assert spend(world)["total"]["billed_usd"] == 0


def test_the_reserve_is_left_and_an_early_reset_ends_the_wait(planned_once):
    world = add_project(planned_once, "one", checks="true")
    world.set_usage("plan", report(limit(0.93, resets_in=7200)))
    event = world.root / "event"
    world.opsx_yml(f"checks: ['true']\nrun: {{notify: 'cat >> {event}'}}", project=True)
    times = {}

    def reset_once_it_waits():
        while not event.exists():
            time.sleep(0.1)
        times["requests"], times["reset"] = len(world.server.requests), time.monotonic()
        world.set_usage("plan", report(limit(0)))

    threading.Thread(target=reset_once_it_waits, daemon=True).start()
    changes = run(works(world), "one", "--until", "90s")

    assert (changes["one"]["billed_usd"], times["requests"]) == (0, 0)


def test_with_pay_a_spent_plan_gives_way_and_the_cap_pauses(planned_once):
    world = add_project(planned_once, "one", checks="true", settings="budget: {usd: 0.0001}")
    world.set_usage("plan", report(limit(1)))

    assert outcomes(run(works(world), "one", "--pay", code=3)) == {"one": "paused"}
    world.opsx("budget", "raise", "--change", "one", "--usd", "5").check()
    assert run(world, "one", "--pay")["one"]["billed_usd"] > 0


def test_a_timeout_is_a_fault_and_no_limit(planned_once):
    world = add_project(planned_once, "one", checks="true")
    world.configure(retry={"enabled": False})
    timeout = fail(408, "The request timed out.", headers={"retry-after-ms": "1"})
    on(world, "coder").reply(timeout, loop=True)

    change = run(world, "one", code=1)["one"]

    assert change["outcome"] == "failed"
    assert "timed out" in change["message"]


def test_a_usage_limit_as_the_last_message_is_a_wait(planned_once):
    world = add_project(planned_once, "one", checks="true", settings="excluded_providers: [plan]")
    spent = fail(429, "You have hit your usage limit.", headers={"retry-after": "7200"})
    on(world, "coder").reply(build("one"), spent, loop=True)

    assert outcomes(run(world, "one", "--until", "12s", code=4)) == {"one": "waiting"}


def test_in_a_session_the_same_steps_run_in_the_working_tree_with_no_orchestrator(planned):
    world = add_project(planned, "one")
    on(world, "coder").reply(build("one", "assert False"), done())

    with works(world).rpc() as rpc:
        rpc.send({"type": "prompt", "message": "/opsx run one"})
        rpc.wait_for(lambda frame: frame.get("message") == "one is verified.")
        assert world.server.main == []
        rpc.prompt("What happened?")

    assert "one is verified." in world.server.main[0].text
    assert "offer `/opsx run NAME`" in world.server.main[0].system
    assert len(requests_of(world, "code-reviewer")) == 1
    assert git(world, "branch", "--list", "opsx/*") == ""
    world.opsx("check", "one").check()


def test_esc_ends_a_run_in_a_session(planned_once):
    world = add_project(planned_once, "one", checks="true")
    on(world, "coder").reply(call("bash", command="sleep 300"))

    with world.tui(columns=120) as tui:
        tui.type("/opsx run one")
        world.server.wait_for(lambda request: request.kind == "subagent")
        tui.press("Escape")
        tui.wait_for("It was interrupted.")

    assert len(world.server.turns) == 1


@pytest.mark.parametrize("words", [(), ("--pay",)], ids=["waits", "pays"])
def test_a_question_to_a_billed_vision_model_is_sent_only_with_pay(planned, words):
    planned.set_models({"plan": ["glm-5.2"], "metered": [Model("gpt-5.6-sol", image=True)]})
    (planned.project / "dot.png").write_bytes(base64.b64decode(DOT))
    world = add_project(planned, "one", checks="true")
    on(world, "coder").reply(call("read", path="dot.png?q=What is it?"))

    change = run(works(world), "one", *words)["one"]

    billed = [request for request in world.server.requests if request.provider == "metered"]
    assert (len(billed), change["billed_usd"] > 0) == (len(words), bool(words))
