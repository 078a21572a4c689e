"""Stable prefixes, the pack, cache alerts, resume and the output filter, through real omp."""

import itertools
import re

import pytest

from harness import Usage, call, limit, report, say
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
)

WIRES = pytest.mark.parametrize("api", ["openai-completions", "anthropic-messages"])
LOOK = call("read", path=f"{FOLDER}/tasks.md")
COLD = Usage(input=10_000, output=10)


def threads(world):
    """The requests of each thread. Threads run one after another here."""
    runs = [world.server.main]
    for request in world.server.subagents:
        if all(message.role != "assistant" for message in request.messages):
            runs.append([])
        runs[-1].append(request)
    return runs


@WIRES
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


@WIRES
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


def test_an_alert_names_the_section_that_another_extension_moves(planned_once):
    planned_once.add_extension(
        """
        export default function (pi) {
          pi.on("before_agent_start", (e) => ({
            systemPrompt: [...e.systemPrompt, `${Date.now()}`],
          }));
        }
        """
    )
    planned_once.server.on().reply(say("ok", usage=COLD), loop=True)

    with planned_once.rpc() as rpc:
        for _ in range(4):
            rpc.prompt("go")

    assert "What moved: system" in items(planned_once)[0]["message"]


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
