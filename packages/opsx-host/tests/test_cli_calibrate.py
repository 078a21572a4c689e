import json
import os
import random
from contextlib import closing
from itertools import count

import pytest

from opsx_host.ledger import Cost, Dispatch, Routed, Verdict, WorkItem, open_ledger, project_id
from opsx_host.paths import Paths

DOLLAR = 10**9


class History:
    """Writes what the plugin would, for one model to a tier."""

    def __init__(self, host):
        self.host, self.events, self.ticks = host, [], count(1_780_000_000)
        self.project = project_id(host.cwd)

    def add(self, type, change, /, **fields):
        self.events.append(type(at=next(self.ticks), item=WorkItem(self.project, change), **fields))

    def spend(self, change, thread, model, usd):
        value = None if usd is None else round(usd * DOLLAR)
        served = {"provider": "p", "model": model, "billing": "plan"}
        self.add(Cost, change, thread=thread, value=value, output=100, **served)

    def write(self, change, tier, usd, strikes=0, kind="implementation", answered=None):
        thread, agent = f"t{len(self.events)}", "planner" if kind == "planning" else "coder"
        served = {"model": f"p/{tier}", "tier": tier, "effort": "high"}
        self.add(Dispatch, change, thread=thread, agent=agent, kind=kind, strikes=strikes, **served)
        self.spend(change, thread, answered or tier, usd)

    def review(self, change, outcome, loop="code"):
        thread = f"t{len(self.events)}"
        self.spend(change, thread, "top", 0.5)
        self.add(Verdict, change, thread=thread, loop=loop, round=thread, outcome=outcome)

    def generate(self, seed, changes=60, **tiers):
        """Each tier is a chance of approval and a price."""
        pick = random.Random(seed)
        for tier, (chance, usd) in tiers.items():
            for change in (f"{tier}-{n}" for n in range(changes) for _ in range(2)):
                for strikes in count():
                    used, price = ("top", 3) if strikes else (tier, usd)
                    self.write(change, used, price * pick.lognormvariate(0, 0.4), strikes)
                    approved = pick.random() < (0.8 if strikes else chance)
                    self.review(change, "approve" if approved else "revise")
                    if approved:
                        break

    def save(self):
        with closing(open_ledger(Paths.outside_omp(self.host.cwd, os.environ), {})) as ledger:
            ledger.append(self.events)


@pytest.fixture
def history(host):
    return History(host)


@pytest.fixture
def calibrate(history, opsx):
    def run(*args):
        history.save()
        return json.loads(opsx("calibrate", "--json", *args).stdout)

    return run


def test_an_empty_ledger_is_not_enough_data_and_says_how_to_get_some(opsx):
    result = opsx("calibrate")

    assert result.exit_code == 0
    assert "not enough data" in result.stdout
    assert "two settings" in result.stdout


def test_a_planted_difference_is_recovered_though_the_better_model_is_dearer(history, calibrate):
    history.generate(1, mid=(0.35, 1), high=(0.9, 1.5))

    found = calibrate()

    rows = {row["model"]: row for row in found["rows"]}
    assert set(rows) == {"p/mid", "p/high"}
    for model, chance in (("p/mid", 0.35), ("p/high", 0.9)):
        rate = rows[model]["first_pass_rate"]
        assert rate["low"] < chance < rate["high"]
        assert (rows[model]["first_passes"], rows[model]["work_items"]) == (120, 60)
    assert "implementation: {tier: high, effort: high}" in found["snippet"]


@pytest.mark.parametrize("seed", range(5))
def test_noise_gets_no_snippet(history, calibrate, seed):
    history.generate(seed, changes=25, low=(0.6, 1), mid=(0.6, 1), high=(0.6, 1))

    found = calibrate()

    assert [advice["finding"] for advice in found["advice"]] == ["keep"]
    assert found["snippet"] is None


def test_the_snippet_loads_cleanly_keeps_other_overrides_and_is_not_proposed_again(
    host, history, calibrate, opsx
):
    mine = "work_routing:\n  profile: strong-first\n  mechanical:\n    effort: off\n"
    host.opsx_yml(mine + "  critique: {tier: top}\n")
    file = host.cwd / ".omp" / "opsx.yml"
    text, before = file.read_text(), json.loads(opsx("config", "show", "--json").stdout)
    history.generate(2, mid=(0.8, 0.5), high=(0.8, 4))

    snippet = calibrate()["snippet"]

    assert snippet in opsx("calibrate").stdout
    assert file.read_text() == text
    file.write_text(snippet)
    assert opsx("config", "check").exit_code == 0
    assert json.loads(opsx("config", "show", "--json").stdout)["work_routing"] == {
        **before["work_routing"],
        "implementation": {"tier": "mid", "effort": "high"},
    }
    assert calibrate()["snippet"] is None


def test_a_pin_that_would_defeat_the_proposal_is_named(host, history, calibrate):
    host.opsx_yml("agent_tiers:\n  coder: mid\n")
    history.generate(1, mid=(0.35, 1), high=(0.9, 1.5))

    assert "agent_tiers.coder" in calibrate()["warnings"][0]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_one_setting_alone_gets_a_trial_to_run_within_80_columns(host, history, opsx, language):
    host.opsx_yml(f"language: {language}\n")
    history.generate(1, mid=(0.5, 1))
    history.save()

    text = opsx("calibrate").stdout

    assert "implementation: {tier: high, effort: high}" in text
    assert "profile:" not in text
    assert max(map(len, text.splitlines())) <= 80


def test_each_loop_judges_its_own_author_at_list_price(history, calibrate):
    history.write("c", "high", 2, kind="planning")
    history.write("c", "mid", 1)
    history.review("c", "revise", loop="proposal")
    history.review("c", "approve")

    rows = {row["kind"]: row for row in calibrate()["rows"]}

    assert rows["implementation"]["usd_per_approval"]["value"] == 1.5
    assert rows["planning"]["first_pass_rate"]["value"] == 0
    assert rows["planning"]["usd_per_approval"]["value"] is None


def test_an_unpriced_model_is_not_free(history, calibrate, opsx):
    history.write("c", "mid", None)
    history.review("c", "approve")

    assert calibrate()["rows"][0]["usd_per_approval"] is None
    assert "unpriced" in opsx("calibrate").stdout


def test_failover_and_hard_work_sent_to_a_stronger_model_are_left_out(history, calibrate):
    history.write("a", "mid", 1, answered="other")
    history.review("a", "approve")
    history.write("b", "high", 1)
    thread = history.events[-1].thread
    history.add(Routed, "b", thread=thread, cause="band=complex", tier="high", model="p/high")
    history.review("b", "revise")

    found = calibrate()

    assert found["rows"] == []
    assert found["left_out"] == {"mixed": 1, "steered": 1, "unjudged": 0}


def test_all_and_since_choose_the_history(history, calibrate):
    history.project = "elsewhere"
    history.write("c", "mid", 1)
    history.review("c", "approve")

    assert calibrate()["rows"] == []
    assert len(calibrate("--all", "--since", "0001-01-01")["rows"]) == 1
    assert calibrate("--all", "--since", "9999-12-31")["rows"] == []


def test_a_models_name_cannot_drive_the_terminal(history, opsx):
    history.write("c", "\x1b]0;x\x07", 1)
    history.review("c", "approve")
    history.save()

    assert "p/\\x1b]0;x\\x07" in opsx("calibrate").stdout
