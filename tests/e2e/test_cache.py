"""Stable prefixes, the pack, cache alerts, resume and the output filter, through real omp."""

import itertools
import re

import pytest

from harness import Model, Usage, call, fail, limit, report, say
from harness.changes import (
    FILES,
    FOLDER,
    NAME,
    add_change,
    agent_of,
    approve,
    done,
    items,
    on,
    requests_of,
    revise,
    send,
    spend,
)
from harness.wires import WIRES

EVERY_WIRE = pytest.mark.parametrize("api", WIRES)
LOOK = call("read", path=f"{FOLDER}/tasks.md")
COLD = Usage(input=10_000, output=10)
MOVES_THE_SYSTEM_PROMPT = """
    export default function (pi) {
      pi.on("before_agent_start", (e) => ({
        systemPrompt: [...e.systemPrompt, `${Date.now()}`],
      }));
    }
"""


def threads(world):
    """The requests of each thread. Threads run one after another here."""
    runs = [world.server.main]
    for request in world.server.subagents:
        if all(message.role != "assistant" for message in request.messages):
            runs.append([])
        runs[-1].append(request)
    return runs


@EVERY_WIRE
def test_no_prefix_moves_over_a_whole_change(planned, api):
    world = add_change(planned)
    world.set_models(api=api)
    world.set_usage("plan", report(limit(0.1)))
    world.opsx_yml(
        "difficulty_routing: {enabled: true}\nbudget: {tokens: 40000, warn_at: 0.2}\n", project=True
    )

    def move_the_design(request):
        world.write(f"{FOLDER}/design.md", FILES["design.md"] + "Use argon2 instead.\n")
        return LOOK

    tick = call(
        "write", path=f"{FOLDER}/tasks.md", content=FILES["tasks.md"].replace("[ ]", "[x]", 1)
    )
    note = call("opsx_note", zone="facts", text="Users are in db.py.")
    on(world, "main").reply(
        say("Hello."),
        send("planner"), send("proposal-reviewer"), say("Planned."),
        send("coder", context="FIRST BATCH"),
        send("coder", "More.", context="SECOND BATCH"), say("Built."),
        send("code-reviewer"), say("Rejected."),
        send("coder"), send("code-reviewer"), say("Approved."),
    )  # fmt: skip
    on(world, "planner").reply(note, done())
    on(world, "proposal-reviewer").reply(LOOK, approve())
    on(world, "coder").reply(tick, note, done(), LOOK, done(), move_the_design, LOOK, done())
    on(world, "code-reviewer").reply(LOOK, revise(), LOOK, approve())
    pack = world.opsx("pack", NAME).stdout.strip()
    prompts = ["hello", f"plan {NAME}", "fix the race condition", "rename tmp to total", "go on"]

    with world.rpc() as rpc:
        for used, text in enumerate(prompts):
            world.set_usage("plan", report(limit(0.1 + used / 6)))
            rpc.prompt(text)

    assert len(threads(world)) == 8
    for thread in threads(world):
        for earlier, later in itertools.pairwise(thread):
            assert later.sections.extends(earlier.sections), agent_of(later)
    text = world.server.main[-1].text
    assert all(part in text for part in ("band=complex", "band=simple", "Budget warning"))
    first, second, third = (run for run in threads(world) if agent_of(run[0]) == "coder")
    assert first[0].sections[:2] == second[0].sections[:2]
    assert first[0].system.strip().endswith(pack)
    assert ("FIRST BATCH" in first[0].text, "SECOND BATCH" in second[0].text) == (True, True)
    assert "+Use argon2 instead." in third[1].last
    if api == "anthropic-messages":
        last_block = len(first[0].sections.system) - 1
        assert ("system", last_block) in [
            (mark.section, mark.item) for mark in first[0].cache_marks
        ]


@EVERY_WIRE
def test_three_cold_turns_on_an_unchanged_prefix_open_one_alert(planned, api):
    planned.set_models(api=api)
    add_change(planned).server.on().reply(
        *[call("read", path="openspec", usage=COLD)] * 4, say("ok", usage=COLD)
    )

    result = planned.prompt("go").check()

    [item] = items(planned)
    assert item["kind"] == "cache"
    assert "lost $0.11. What moved: nothing" in item["message"]
    assert result.stderr.count("missed the prompt cache") == 1


def cause_of_cold_turns(world):
    world.server.on().reply(say("ok", usage=COLD), loop=True)
    with world.rpc() as rpc:
        for _ in range(4):
            rpc.prompt("go")
    [item] = items(world)
    return re.search(r"What moved: (\w+)", item["message"])[1]


def chain_responses(world):
    """Have omp send only what is new, as it does to OpenAI itself and to Codex."""
    world.set_models(api="openai-responses")
    world.env["PI_OPENAI_STATEFUL"] = "1"


def chained(world):
    return ["previous_response_id" in request.body for request in world.server.main]


def test_an_alert_names_the_section_that_another_extension_moves(planned_once):
    planned_once.add_extension(MOVES_THE_SYSTEM_PROMPT)

    assert cause_of_cold_turns(planned_once) == "system"


def test_chained_responses_are_not_taken_for_changed_messages(planned):
    chain_responses(planned)

    assert cause_of_cold_turns(planned) == "nothing"
    assert chained(planned) == [False, True, True, True]


def test_an_alert_names_what_keeps_responses_from_chaining(planned):
    chain_responses(planned)
    planned.add_extension(MOVES_THE_SYSTEM_PROMPT)

    assert cause_of_cold_turns(planned) == "system"
    assert chained(planned) == [False] * 4


def test_the_advisors_requests_are_no_part_of_the_cause(planned):
    planned.configure(advisor={"enabled": True})
    planned.server.on(kind="advisor").reply(say("Fine."), loop=True)

    assert cause_of_cold_turns(planned) == "nothing"
    assert "advisor" in [request.kind for request in planned.server.requests[:-1]]


def test_a_retried_attempt_is_not_compared_with_itself(planned_once):
    planned_once.configure(retry={"baseDelayMs": 1})
    planned_once.add_extension(MOVES_THE_SYSTEM_PROMPT)
    busy = fail(500, headers={"retry-after-ms": "1"})
    planned_once.server.on().reply(*[say("ok", usage=COLD)] * 3, busy)

    assert cause_of_cold_turns(planned_once) == "system"
    assert [request.status for request in planned_once.server.main[-2:]] == [500, 200]


def test_a_plan_model_listed_at_zero_alerts_once_it_has_read_its_cache(planned):
    planned.set_models({"plan": [Model("gpt-5.6-sol", 0, 0)]}, api="openai-responses")
    cold = Usage(input=100_000, output=10)
    five = [*[call("read", path="openspec", usage=cold)] * 4, say("ok", usage=cold)]
    add_change(planned).server.on().reply(*five, say("ok", usage=Usage(10, 10, 5000)), *five)

    planned.prompt("go").check()
    assert items(planned) == []
    planned.prompt("go").check()
    planned.prompt("go").check()

    [item] = items(planned)
    assert re.search(r"3 times running on plan/gpt-5.6-sol, which lost \$\d", item["message"])


@pytest.mark.parametrize("chain", [False, True], ids=["whole", "chained"])
def test_responses_are_booked_token_for_token(planned, chain):
    chain_responses(add_change(planned))
    planned.env["PI_OPENAI_STATEFUL"] = str(int(chain))
    used = Usage(input=311, output=47, cache_read=600, cache_write=89)
    planned.server.on(kind="main").reply(
        call("read", path="openspec", usage=used), send("coder"), say("Built.", usage=used)
    )
    planned.server.on(kind="subagent").reply(LOOK, done(usage=Usage(13, 7, 1001)))

    with planned.rpc() as rpc:
        rpc.prompt("go")

    total, requests = spend(planned)["total"], planned.server.requests
    assert (any(chained(planned)), len(planned.server.subagents)) == (chain, 2)
    assert total["calls"] == len(requests)
    for count in ("input", "output", "cache_read", "cache_write"):
        assert total[count] == sum(getattr(request.usage, count) for request in requests)


def test_a_resumed_change_starts_from_its_records_and_not_its_transcript(planned):
    world = add_change(planned)
    world.write("cart.py", "".join(f"def step_{n}(cart): return cart + {n}\n" for n in range(60)))
    read = call("read", path="cart.py")
    on(world, "main").reply(
        *[read] * 16, send("planner"), send("coder"), send("code-reviewer"), say("Later.")
    )
    on(world, "planner").reply(
        *[read] * 4,
        call("opsx_note", zone="decisions", text="Sessions live in Redis."),
        call("opsx_note", zone="decisions", text="Cookies last a week."),
        call(
            "opsx_note",
            zone="decisions",
            text="Sessions live in SQL.",
            supersedes="D1",
            evidence="No Redis here",
        ),
        done(),
    )
    ticked = FILES["tasks.md"].replace("[ ]", "[x]", 1)
    on(world, "coder").reply(
        *[read] * 6, call("write", path=f"{FOLDER}/tasks.md", content=ticked), done()
    )
    on(world, "code-reviewer").reply(*[read] * 3, revise())

    with world.rpc() as rpc:
        rpc.prompt(f"build {NAME}")
        assert len(world.server.turns) == 40
        transcript = world.server.main[-1].text
        rpc.prompt(f"/opsx resume {NAME}")
        assert len(world.server.turns) == 40
        rpc.prompt("go on")
        rpc.prompt("and on")

    resumed, following = world.server.main[-2:]
    print(f"resumed at {len(resumed.text) / len(transcript):.1%} of the transcript")
    assert len(resumed.text) <= 0.15 * len(transcript)
    live = (
        "Sessions live in SQL.",
        "Cookies last a week.",
        "The salt is constant.",
        "1.2 Test login.py",
    )
    assert all(part in resumed.text for part in live)
    assert "in Redis" not in resumed.text
    assert "code round 2/3" in resumed.text
    assert "Passwords are hashed with scrypt." in resumed.system
    assert following.sections.extends(resumed.sections)
    assert all(part in world.opsx("pack", NAME, "--resume").stdout for part in live)


def test_a_subagents_long_output_is_trimmed_and_stays_out_of_its_parent(planned):
    world = add_change(planned)
    lines = [f"tests/test_a.py::test_{n} PASSED" for n in range(300)]
    lines[100] = "tests/test_a.py::test_salt FAILED"
    world.write("log.txt", "\n".join([*lines, "1 failed, 299 passed"]))

    def read_the_whole(request):
        return call("read", path=re.search(r"artifact://\d+", request.last)[0])

    on(world, "main").reply(send("coder"), say("ok"))
    on(world, "coder").reply(call("bash", command="cat log.txt"), read_the_whole, done())

    world.prompt("go").check()

    _, trimmed, whole = requests_of(world, "coder")
    assert "test_salt FAILED" in trimmed.last
    assert "1 failed, 299 passed" in trimmed.last
    assert "test_50 PASSED" not in trimmed.last
    assert "test_50 PASSED" in whole.last
    assert "FAILED" not in world.server.main[-1].text
