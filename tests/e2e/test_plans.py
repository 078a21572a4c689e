"""Plans that run out, come back, refuse a model or charge, inside real omp."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from harness import call, fail, say
from harness.catalogue import CATALOGUE, Model
from harness.changes import (
    FOLDER,
    METERED,
    NAME,
    THIRTY_CENTS,
    add_change,
    approve,
    done,
    on,
    requests_of,
    send,
    spend,
)
from harness.quota import limit, report
from harness.sidecar import use_wrapper

TOP, HIGH = "plan/claude-fable-5-1", "plan/glm-5.2"
READ = call("read", path=f"{FOLDER}/tasks.md")
ERRORS = Path(__file__).parents[2] / "packages/opsx-routing/tests/provider_errors.json"


@pytest.fixture
def world(planned):
    planned.configure(**{"async": {"enabled": False}})
    planned.set_usage("plan", report(limit(0.5)))
    return add_change(planned)


@pytest.fixture
def waiting(world):
    world.opsx_yml("when_plans_run_out: wait\n", project=True)
    return world


def answered(requests):
    return [request.selector for request in requests if request.status == 200]


def is_waiting(frame):
    return "waiting for a plan until" in (frame.get("statusText") or "")


def lessons(world):
    path = world.agent_dir / "opsx" / "outages.json"
    return json.loads(path.read_text()) if path.exists() else {}


def test_under_wait_a_plan_that_a_report_shows_spent_goes_on_at_its_reset(waiting):
    times = {}

    def use_it_up(request):
        times["reset"] = time.time() + 4
        waiting.set_usage("plan", report(limit(1, resets_in=4)))
        # The report is fetched while the tool runs.
        return call("bash", command="sleep 1")

    def answer(request):
        times.setdefault("next", time.time())
        return say("Going on.")

    waiting.server.on().reply(use_it_up, answer)

    with waiting.rpc() as rpc:
        rpc.prompt(f"work on {NAME}")

    assert answered(waiting.server.turns) == [HIGH, HIGH]
    assert times["next"] >= times["reset"]
    assert spend(waiting)["total"]["billed_usd"] == 0


def test_under_wait_a_coder_that_the_plan_refuses_goes_on_at_the_reset(waiting):
    resets = []

    def spent_for_a_while(request):
        resets[:] = resets or [time.time() + 4]
        left = resets[0] - time.time()
        headers = {"retry-after-ms": str(int(left * 1000) + 50)}
        return fail(429, "You have hit your usage limit.", headers=headers) if left > 0 else done()

    on(waiting, "main").reply(send("coder"))
    on(waiting, "coder").reply(READ, spent_for_a_while, loop=True)

    with waiting.rpc() as rpc:
        rpc.prompt(f"work on {NAME}")

    assert len(answered(requests_of(waiting, "coder"))) == 2
    assert {request.provider for request in waiting.server.turns} == {"plan"}
    assert spend(waiting)["total"]["billed_usd"] == 0


def test_a_wait_shows_its_time_can_be_interrupted_and_sees_an_early_reset(waiting):
    waiting.set_usage("plan", report(limit(1, resets_in=7200)))

    with waiting.rpc() as rpc:
        rpc.send({"type": "prompt", "message": "go"})
        rpc.wait_for(is_waiting)
        rpc.command({"type": "abort"})
        rpc.wait_for(lambda frame: frame["type"] == "agent_end")
        assert waiting.server.turns == []

        start = len(rpc.frames)
        rpc.send({"type": "prompt", "message": "again"})
        rpc.wait_for(is_waiting, start=start)
        waiting.set_usage("plan", report(limit(0)))
        rpc.wait_for(lambda frame: frame["type"] == "agent_end", start=start)
        assert "opsx-wait" not in rpc.statuses

    assert answered(waiting.server.turns) == [HIGH]


def test_under_wait_a_refusal_for_hours_holds_the_turn_and_pays_nothing(waiting):
    spent = fail(429, "You have hit your usage limit.", headers={"retry-after": "14400"})
    waiting.server.on(provider="plan").reply(spent, loop=True)

    with waiting.rpc() as rpc:
        rpc.send({"type": "prompt", "message": "go"})
        rpc.wait_for(is_waiting)
        rpc.command({"type": "abort"})

    assert {request.provider for request in waiting.server.turns} == {"plan"}


def test_under_pay_the_move_and_the_return_are_each_announced_once(world):
    def spent(request):
        world.set_usage("plan", report(limit(1, resets_in=3600)))
        return fail(429, "You have hit your usage limit.", headers={"retry-after": "3600"})

    with world.rpc() as rpc:
        rule = world.server.on(provider="plan").reply(READ, spent, loop=True)
        rpc.prompt(f"work on {NAME}")
        rpc.prompt("more")
        rule.replies.clear()
        world.set_usage("plan", report(limit(0)))
        rpc.prompt("/pick-model choices")
        rpc.prompt("/opsx quota")
        rpc.prompt("and more")
        rpc.prompt("the last")

    providers = [name.partition("/")[0] for name in answered(world.server.main)]
    assert providers == ["plan", "metered", "metered", "plan", "plan"]
    moved, back = [text for text in rpc.warnings if "metered billing" in text]
    assert "to metered/gpt-5.6-terra" in moved
    assert "left metered billing" in back


def test_a_spent_window_that_is_still_served_is_billed_and_capped(world):
    world.set_models({"plan": METERED["metered"], "metered": ("gpt-5.4-nano",)})
    world.opsx_yml("budget: {usd: 1}\nexcluded_providers: [metered]\n", project=True)
    world.set_usage("plan", report(limit(1, window="7d") | {"status": "warning"}))
    world.server.on().reply(call("read", path=".", usage=THIRTY_CENTS), loop=True)

    result = world.prompt(f"work on {NAME}", "--model", HIGH)

    assert len(world.server.turns) == 4
    assert f"{NAME} is paused" in result.stderr


LOGIN = """
    export default (pi) => pi.on("session_start", async (_, ctx) => {
      const storage = ctx.modelRegistry.authStorage;
      const login = { type: "oauth", access: "token", refresh: "r", expires: Date.now() + 1e9 };
      await (storage.credentials ?? storage).set("invented", login);
    });
"""


def test_a_provider_counts_as_logged_in_only_if_its_calls_use_a_login(planned):
    # Only built-in providers bill by login, and omp would contact those, so this reads the fact.
    keys = {"invented": "a-key", "my-anthropic": "sk-ant-oat01-abc", "anthropic-2": "sk-ant-api03"}
    planned.set_models(dict.fromkeys(keys, ("glm-5.2",)), keys=keys)
    planned.add_extension(LOGIN)
    use_wrapper(planned, "tee heard | $SIDECAR")

    for _ in range(2):
        planned.prompt("go", "--model", "invented/glm-5.2").check()

    assert set(re.findall(r'"oauth":(\[.*?\])', (planned.root / "heard").read_text())) == {
        '["my-anthropic"]'
    }


def test_a_model_that_the_account_may_not_use_is_learnt_once_and_its_sibling_reviews(world):
    sibling = Model("gpt-5.6-sol", 20, 90)
    world.set_models({**CATALOGUE, "plan": (*CATALOGUE["plan"], sibling)})
    refusal = fail(400, "The 'claude-fable-5-1' model is not supported with this subscription.")
    world.server.on(model=TOP).reply(refusal, loop=True)
    on(world, "code-reviewer").reply(approve(), loop=True)
    told = []
    for _ in range(2):
        on(world, "main").reply(send("code-reviewer"), say("Reviewed."))
        told.append("may not use" in world.prompt(f"review {NAME}").stderr)

    reviews = requests_of(world, "code-reviewer")
    assert [request.selector for request in reviews].count(TOP) == 1
    assert set(answered(reviews)) == {"plan/gpt-5.6-sol"}
    assert told == [True, False]


def test_while_the_only_top_model_is_down_no_weaker_one_reviews(world):
    world.opsx_yml("excluded_providers: [metered]\n", project=True)
    world.configure(retry={"maxRetries": 1, "baseDelayMs": 10})
    world.write(f"{FOLDER}/tasks.md", "- [x] 1.1 Done\n")
    world.server.on(model=TOP).reply(fail(503, headers={"retry-after-ms": "10"}), loop=True)
    on(world, "code-reviewer").reply(approve(), loop=True)
    on(world, "main").reply(send("code-reviewer"), send("code-reviewer"))

    world.prompt(f"review {NAME}")

    assert {request.selector for request in requests_of(world, "code-reviewer")} == {TOP}
    [change] = world.opsx("status", "--json").json()["changes"]
    assert change["loops"]["code"]["phase"] != "approved"


@pytest.mark.parametrize("language", ["English", "Chinese"])
def test_a_reset_in_the_text_of_an_error_is_honoured_by_the_next_process(planned_once, language):
    planned = planned_once
    # omp knows the zone of its built-in providers, and takes any other's time for UTC.
    reset = datetime.now(UTC) + timedelta(hours=4)
    text = {
        "English": "You have hit your ChatGPT usage limit (plus plan). Try again in ~240 min.",
        "Chinese": f"已达到 5 小时的使用上限。您的限额将在 {reset:%Y-%m-%d %H:%M:%S} 重置。",
    }[language]
    planned.server.on(model=HIGH).reply(fail(429, text), loop=True)

    planned.prompt("go").check()
    tried = len(planned.server.turns)
    planned.prompt("again").check()

    assert [request.selector for request in planned.server.turns[tried:]] == [TOP]
    assert lessons(planned)[HIGH]["until"] == pytest.approx(reset.timestamp(), abs=120)


def test_each_real_error_teaches_its_lesson_with_omps_classification(planned_once):
    world = planned_once
    errors = [it for it in json.loads(ERRORS.read_text(encoding="utf-8")) if it["status"]]
    world.set_models({f"p{n}": ("glm-5.2",) for n in range(len(errors))})
    world.configure(retry={"enabled": False})
    for n, error in enumerate(errors):
        world.server.on(provider=f"p{n}").reply(fail(error["status"], error["text"]), loop=True)

    # omp's client waits and tries a 429 again by itself, so these run side by side.
    with ThreadPoolExecutor(7) as pool:
        models = [f"p{n}/glm-5.2" for n in range(len(errors))]
        list(pool.map(lambda model: world.prompt("go", "--model", model, timeout=180), models))

    assert {name: outage["kind"] for name, outage in lessons(world).items()} == {
        f"p{n}" if error["whole_provider"] else f"p{n}/glm-5.2": error["kind"]
        for n, error in enumerate(errors)
        if error["kind"]
    }
