"""Every request that the scripted server answers is in the ledger once, through real omp."""

import hashlib
import re
import time

from harness import Model, Usage, call, fail, say, task
from harness.changes import (
    METERED,
    NAME,
    ONE_CENT,
    THIRTY_CENTS,
    add_change,
    done,
    items,
    on,
    requests_of,
    send,
    spend,
)

TOKENS = ("input", "output", "cache_read", "cache_write")
USAGE = Usage(input=311, output=47, cache_read=600, cache_write=89)
# omp retries an answer that is empty, or that repeats itself.
EMPTY = say("", usage=Usage(input=500))
REPEATING = say("All work and no play makes a dull otter. " * 200, usage=Usage(700, 900))


def seen(requests):
    answered = [request.usage for request in requests if request.status == 200]
    return {"calls": len(answered), **{k: sum(getattr(u, k) for u in answered) for k in TOKENS}}


def figures(row):
    return {key: row[key] for key in ("calls", *TOKENS)}


def rows(world, by):
    return {row["name"]: figures(row) for row in spend(world, "--by", by)["rows"]}


def of_kind(world, *kinds):
    return [request for request in world.server.requests if request.kind in kinds]


def compact_early(world):
    settings = {"keepRecentTokens": 1, "thresholdTokens": 50_000, "methodOrder": ["soft"]}
    world.configure(compaction=settings)


def test_the_ledger_equals_what_the_server_answered_with_the_plugin_loaded_twice(planned):
    world = planned
    world.configure(
        extensions=[str(world.agent_dir / "opsx" / "plugin")],
        retry={"baseDelayMs": 10},
        compaction={"keepRecentTokens": 1, "methodOrder": ["soft"]},
        advisor={"enabled": True},
    )
    world.server.on(kind="label").reply(say("<title>Label</title>", usage=Usage(53, 5)), loop=True)
    world.server.on(kind="side").reply(say("A summary.", usage=Usage(4001, 203)), loop=True)
    world.server.on(kind="advisor").reply(say("Fine.", usage=Usage(777, 7)), loop=True)
    world.server.on(kind="main").reply(
        fail(500),
        EMPTY,
        task("One.", "Two.", agent="coder", usage=USAGE),
        REPEATING,
        task("NEST", usage=USAGE),
        say("Waiting.", usage=USAGE),
    )
    world.server.on(kind="subagent", last="NEST").reply(task("Leaf.", agent="coder", usage=USAGE))
    on(world, "coder").reply(fail(503), EMPTY, done(usage=USAGE), loop=True)

    with world.rpc() as rpc:
        rpc.prompt("go")
        world.server.wait_for(lambda r: r.kind == "main" and len(world.server.main) > 6)
        rpc.prompt("and again")
        world.server.wait_for(lambda r: r.kind == "advisor" and "and again" in r.last)
        rpc.command({"type": "compact"})
        time.sleep(1)
    world.configure(advisor={"enabled": False})
    session = next(world.agent_dir.glob("sessions/*/*.jsonl"))
    world.prompt("in a fork", "--fork", str(session)).check()

    by_agent = rows(world, "agent")
    assert len(requests_of(world, "coder")) == 5
    assert figures(spend(world)["total"]) == seen(world.server.requests)
    assert by_agent["main"] == seen(world.server.main)
    assert by_agent["coder"] == seen(requests_of(world, "coder"))
    assert by_agent["advisor"] == seen(of_kind(world, "advisor"))
    assert by_agent["compaction"]["input"] >= 4001
    assert by_agent["side"]["calls"] >= len(of_kind(world, "label")) == 4


def test_a_subagents_compaction_is_paid_for_by_its_own_change(planned):
    world = add_change(planned)
    world.write("openspec/changes/other/tasks.md", "- [ ] 1.1 Wait\n")
    compact_early(world)
    world.server.on(kind="side").reply(say("A summary.", usage=Usage(4001)), loop=True)
    on(world, "main").reply(task(f"change: {NAME}\nA.", "change: other\nLONG", agent="coder"))
    long = call("read", path="openspec", usage=Usage(input=60_000))
    on(world, "coder", any="LONG").reply(call("read", path="openspec"), long)

    world.prompt("go").check()

    summaries = seen(request for request in of_kind(world, "side") if request.usage.input == 4001)
    other = spend(world, "--change", "other", "--by", "agent")["rows"]
    assert summaries["calls"]
    assert {row["name"]: figures(row) for row in other}["compaction"] == summaries


def test_automatic_compaction_waits_during_a_pause_and_one_that_is_asked_for_is_booked(planned):
    world = add_change(planned)
    world.set_models(METERED)
    world.opsx_yml("budget: {usd: 10}\n", project=True)
    compact_early(world)
    world.server.on(kind="side").reply(say("A summary.", usage=Usage(41)), loop=True)
    on(world, "main").reply(say("ok", usage=ONE_CENT), say("ok", usage=Usage(input=60_000)))

    def summaries():
        return [request for request in of_kind(world, "side") if request.usage.input == 41]

    with world.rpc() as rpc:
        for text in (f"work on {NAME}", "spend it all", "more"):
            rpc.prompt(text)
        assert (len(world.server.main), summaries()) == (2, [])
        assert any(frame["type"] == "auto_compaction_start" for frame in rpc.frames)
        rpc.command({"type": "compact"})

    assert rows(world, "agent")["compaction"] == seen(summaries())


def test_a_metered_advisor_stops_at_the_cap_while_work_on_a_plan_goes_on(planned):
    world = planned
    world.set_models({"plan": ["glm-5.2"], **METERED})
    world.opsx_yml("budget: {session_usd: 0.5}\n", project=True)
    world.configure(advisor={"enabled": True}, modelRoles={"advisor": "metered/glm-5.2"})
    world.server.on(kind="advisor").reply(say("Fine.", usage=THIRTY_CENTS), loop=True)

    with world.rpc() as rpc:
        for turn in range(5):
            rpc.prompt(f"turn {turn}")
            time.sleep(0.5)

    assert (len(world.server.main), len(of_kind(world, "advisor"))) == (5, 2)
    assert sum("calls on the side" in warning for warning in rpc.warnings) == 1
    assert items(world) == []


def test_a_request_that_is_interrupted_counts_as_one_without_usage(planned):
    planned.server.on().reply(say("Too late.", delay=30))

    with planned.rpc() as rpc:
        rpc.send({"type": "prompt", "message": "go"})
        planned.server.wait_for(lambda request: request.kind == "main")
        rpc.command({"type": "abort"})

    report = spend(planned, "--by", "agent")
    [main] = [row for row in report["rows"] if row["name"] == "main"]
    assert (main["calls"], main["usd"], report["unreported_calls"]) == (1, None, 1)


def test_a_call_with_a_key_is_booked_under_the_keys_hash(planned):
    add_change(planned)
    planned.opsx_yml("agents: {coder: metered/gpt-5.6-sol}\n", project=True)
    on(planned, "main").reply(send("coder"))

    planned.prompt("go").check()

    hashes = {hashlib.sha256(r.key.encode()).hexdigest()[:8] for r in planned.server.requests}
    assert set(rows(planned, "account")) == hashes
    assert len(hashes) == 2


def test_with_several_keys_the_account_is_the_providers_unknown_one(planned):
    planned.add_extension(
        """
        export default function (pi) {
          pi.on("before_agent_start", async (_event, ctx) => {
            const auth = ctx.modelRegistry.authStorage;
            const keys = ["first-key", "second-key"].map((key) => ({ type: "api_key", key }));
            await (auth.credentials ?? auth).set("plan", keys);
            auth.keys ? auth.keys.removeConfig("plan") : auth.removeConfigApiKey("plan");
          });
        }
        """
    )

    planned.prompt("go").check()

    assert planned.server.main[0].key in ("first-key", "second-key")
    assert "plan:unknown" in rows(planned, "account")


def test_a_login_is_booked_under_a_hash_of_its_account(planned):
    planned.add_extension(
        """
        export default function (pi) {
          pi.on("session_start", (_event, ctx) => {
            const auth = ctx.modelRegistry.authStorage;
            const identity = () => ({ email: "otter@example.invalid" });
            if (auth.oauth?.identity) auth.oauth.identity = identity;
            else if (auth.getOAuthAccountIdentity) auth.getOAuthAccountIdentity = identity;
          });
        }
        """
    )

    planned.prompt("go").check()

    [account] = rows(planned, "account")
    assert re.fullmatch("[0-9a-f]{8}", account)
    assert account != hashlib.sha256(b"key-plan").hexdigest()[:8]
    assert "otter" not in planned.opsx("ledger", "export").stdout


def test_a_one_hour_cache_write_costs_twice_the_input_price(planned_once):
    planned_once.set_models({"metered": [Model("claude-opus-5", 5, 25)]}, api="anthropic-messages")
    usage = Usage(cache_write=344_139, cache_write_1h=344_139)
    planned_once.server.on().reply(say("ok", usage=usage))

    planned_once.prompt("go").check()

    assert spend(planned_once)["total"]["usd"] == 3.44139
