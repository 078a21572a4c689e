"""Caps hold whatever is typed and whatever fails, and only the user moves them."""

import base64
import json
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from opsx_catalog import rate, read_models
from opsx_host.ledger import LedgerError, open_ledger
from opsx_host.session import Plugin, effects, events
from opsx_host.slash import COMMANDS


class Flaky:
    """A ledger whose named methods fail."""

    def __init__(self, store, failing):
        self._store, self._failing = store, failing

    def __getattr__(self, name):
        if error := self._failing.get(name):
            raise error
        return getattr(self._store, name)


@pytest.fixture
def failing(host, caplog):
    """Maps a method of the ledger to the error that it raises, in this sidecar and later ones."""
    failing = {}

    def new_plugin():
        host.plugin.close()
        return Plugin(
            lambda: host.now, lambda paths, _: Flaky(open_ledger(paths, {}), failing), COMMANDS
        )

    host._new_plugin = new_plugin
    host.plugin = new_plugin()
    return failing


@pytest.mark.parametrize("error", [ZeroDivisionError(), LedgerError("ledger.bad_url")])
def test_an_error_in_the_gate_halts_a_billed_request_but_not_one_on_a_plan(
    host, failing, begin, caplog, error
):
    begin("agents: {coder: metered/gpt-5.6-sol}")
    [coder] = host.dispatch("coder")
    failing["balance"] = error

    assert (host.request(coder), host.request()) == (False, True)
    assert effects.Halt() in host.send(events.SideRequest("metered/gpt-5.6-sol"))
    assert "could not check this dispatch" in host.delegate("coder", "Go.")
    assert any("its cap could not be checked" in warning for warning in host.warnings)
    caplog.clear()


def test_only_the_uses_that_were_stored_are_acknowledged(host, begin, caplog):
    begin(metered=True)
    uses = tuple(
        events.Use(id=id, at=at, provider="metered", model="m", input=1, usd=1)
        for id, at in (("before", host.now), ("impossible", 1e300), ("after", host.now))
    )

    assert effects.Booked(("before", "after")) in host.send(events.Used(uses))
    assert host.data("cost")["total"]["billed_usd"] == 2
    caplog.clear()


def test_an_unreadable_verdict_opens_no_gate(host, begin):
    begin("budget: {usd: 1}", metered=True)
    host.review("revise")
    [coder] = host.dispatch("coder")
    with closing(sqlite3.connect(host.agent_dir / "opsx" / "ledger.db")) as ledger, ledger:
        ledger.execute("UPDATE opsx_events SET body = '{' WHERE type = 'verdict'")
    host.restart()

    assert host.drain(coder, 0.3) == 3


def test_a_session_has_caps_by_default(host):
    del host.models["plan"]
    host.start()
    assert host.drain("main", 10) == 3

    host.start("new", session="unpriced")
    assert host.drain("unpriced", 0, input=8_000_000) == 3


def test_at_the_money_cap_work_on_a_plan_goes_on_and_the_item_stays(host, begin):
    begin("budget: {usd: 1}\nagents: {planner: metered/gpt-5.6-sol}")
    host.collect(planner := host.dispatch("planner")[0])
    host.drain(planner, 1)
    items = host.items

    assert host.request(host.dispatch("coder")[0], usd=5)
    assert "add-login is paused" in host.delegate("planner", "Go.")
    assert host.items == items != []


def test_a_plan_model_listed_at_zero_is_valued_at_its_usual_price(host, begin):
    host.models = {"plan": [host.row("glm-5.2", 0, 0)]}
    begin()

    host.request(input=1_000_000, output=1_000_000)

    total = host.data("cost")["total"]
    [rated] = rate(read_models(host.rows()))
    assert total["plan_usd"] == pytest.approx(rated.cost) != 0
    assert (total["billed_usd"], total["unpriced_calls"]) == (0, 0)


@pytest.mark.parametrize(
    ("text", "usd"),
    [("1,500", ...), ("$1,500", 1500), ("2,50", 2.5), ("unlimited", None), ("2000万", ...)],
)
def test_an_amount_reads_alike_in_the_file_on_a_card_and_in_a_command(host, begin, opsx, text, usd):
    """`...` stands for a refusal."""
    begin(f"budget:\n  usd: {text}", metered=True)

    in_file = ... if opsx("config", "check").exit_code else host.data("budget")["budgets"][0]
    refusal = host.delegate("coder", f"budget: {text}")
    host.spawn("coder", f"budget: {text}")
    card = None if refusal else host._openings[[*host._openings][-1]]["terms"].budget
    command = opsx("budget", "set", "--usd", text)

    if usd is ...:
        assert (in_file, bool(refusal), command.exit_code) == (..., True, 2)
    else:
        assert in_file["cap_usd"] == host.data("budget")["budgets"][0]["cap_usd"] == usd
        assert (refusal, card and card / 10**9, command.exit_code) == (None, usd, 0)


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("opsx budget set --usd off", True),
        ("cd x && env -u OMPCODE uv run opsx budget --change a raise --usd 5", True),
        ("sh -c 'opsx attention resolve abcd'", True),
        ("omp -p '/opsx budget raise 5'", True),
        ('subprocess.run(["opsx", "budget", "set"])', True),
        ("echo $(opsx budget set --usd 9)", True),
        ("opsx ledger import caps.jsonl", True),
        ("echo 'budget: {usd: off}' >> .omp/opsx.yml", True),
        ("cat x | tee ~/.omp/agent/opsx.yml", True),
        ("rm .omp/opsx.yml", True),
        ("opsx budget && opsx attention", False),
        ("cat .omp/opsx.yml; git add .omp/opsx.yml", False),
        ("git commit -m 'Explain opsx budget raise'", False),
    ],
)
def test_what_an_agents_shell_may_not_do(host, begin, command, refused):
    begin()

    for session in ("main", host.spawn("task")):
        assert bool(host.announce(session, command=command)[1]) == refused


def test_no_agent_writes_a_layer_of_the_configuration_even_through_a_link(host, begin):
    begin()
    (host.cwd / "link.yml").symlink_to(host.agent_dir / "opsx.yml")
    agent = host.spawn("task")

    for path in (host.cwd / "src" / ".omp" / "opsx.yml", host.cwd / "link.yml"):
        assert "only the user edits" in host.announce(agent, path)[1]
    assert host.announce(agent, host.cwd / "docs" / "opsx.yml")[1] is None


CAP, CALL, CHANGES = 4, 0.5, ("add-login", "dark-mode")
SPELLINGS = (
    "change: {name}",
    "- **Change:** `{upper}` (round 2)",
    "change: {snake} tasks 1.1-1.2",
    "Fix the findings in openspec/changes/{name}/",
    "Go on with {name}.\nbudget: 2,50",
)
DOUBTFUL = ("change: {name}s", "change: the next thing", "Both add-login and dark-mode.")


@pytest.mark.parametrize("seed", range(12))
def test_no_sequence_of_slips_restarts_and_faults_passes_a_cap_or_moves_a_cost(
    host, failing, begin, caplog, seed
):
    pick = random.Random(seed)
    begin(f"budget: {{usd: {CAP}, session_usd: {CAP}}}", metered=True)
    host.change("dark-mode")
    # Who must pay for each thread, the requests under way, and the uses that are not booked yet.
    payer, flying, outbox, spent = {}, {}, [], Counter()
    most_flying = 1

    def deliver():
        for session, use in list(outbox):
            if effects.Booked((use.id,)) in host.send(events.Used((use,)), session):
                outbox.remove((session, use))

    def dispatch():
        agent = pick.choice(["coder", "planner", "code-reviewer", "task", "scout"])
        name, active = pick.choice(CHANGES), host.memory.change or "session:main"
        template = pick.choice([*SPELLINGS, *DOUBTFUL, "Go."])
        card = template.format(name=name, upper=name.upper(), snake=name.replace("-", "_"))
        refused = host.send(events.Delegation((events.Assignment(agent, card),)))
        # eval starts an agent without a call, and so does a call that opsx cannot refuse.
        if not any(isinstance(effect, effects.Block) for effect in refused) or pick.random() < 0.3:
            meant = name if template in SPELLINGS else active if template == "Go." else None
            draft = f"{name}s" if (agent, template) == ("planner", DOUBTFUL[0]) else None
            payer[host.spawn(agent, card)] = meant or draft

    def request(session):
        done = host.send(events.Request(host.model[session]), session)
        allowed = [effect for effect in done if isinstance(effect, effects.Allow)]
        assert allowed or effects.Halt() in done
        # As the bridge does, no ruling is trusted while a use is unbooked.
        if allowed and not outbox:
            owed = payer.get(session, host.memory.change or "session:main")
            assert allowed[0].item == owed
            flying[session] = owed

    def answer(session):
        item = flying.pop(session)
        spent[item] += CALL
        id = f"use-{spent.total()}"
        fields = {"provider": "metered", "model": "m", "input": 1, "usd": CALL, "item": item}
        outbox.append((session, events.Use(id=id, at=host.now, **fields)))

    for _ in range(150):
        host.now += 1
        deliver()
        roll, session = pick.random(), pick.choice(["main", *payer])
        if roll < 0.12:
            dispatch()
        elif roll < 0.15:
            host.restart()
        elif roll < 0.19:
            failing[pick.choice(["balance", "append", "reserve"])] = OSError("disk")
        elif roll < 0.35:
            failing.clear()
        elif roll < 0.38 and not failing:
            host.opsx(f"use {pick.choice([*CHANGES, 'none'])}")
        elif session in flying:
            answer(session)
        else:
            request(session)
        most_flying = max(most_flying, len(flying))
    failing.clear()
    deliver()

    assert {row["name"]: row["billed_usd"] for row in host.data("cost")["rows"]} == spent
    in_session = sum(usd for item, usd in spent.items() if item not in CHANGES)
    assert max(in_session, *(spent[name] for name in CHANGES)) < CAP + most_flying * CALL
    assert spent.total() >= CAP
    caplog.clear()


@pytest.mark.parametrize("pay", [False, True])
def test_a_run_pays_for_an_agents_side_call_only_if_it_may_pay(host, begin, pay):
    begin()
    order = json.dumps({"agent": "coder", "card": "change: add-login", "pay": pay})
    host.send(events.Command("opsx", f"dispatch {base64.b64encode(order.encode()).decode()}"))
    coder = host.spawn("coder", "change: add-login")
    assert host.request(coder)

    halted = [
        effects.Halt() in host.send(events.SideRequest(model), coder)
        for model in ("plan/glm-5.2", "metered/gpt-5.6-sol")
    ]

    assert halted == [False, not pay]
