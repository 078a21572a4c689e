"""The workflow's rules, called directly: no omp, and no stand-in for it."""

import itertools

import pytest

from opsx_config import Config
from opsx_host import workflow
from opsx_host.ledger import Cost, WorkItem, open_ledger
from opsx_host.paths import Paths
from opsx_render import Voice
from opsx_routing.budget import nano

APPROVE = {"status": "done", "verdict": "approve"}
SESSION = WorkItem.of_session("project", "one")


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "openspec" / "changes" / "add-login"
    folder.mkdir(parents=True)
    (folder / "tasks.md").write_text("- [ ] 1.1 Write it\n")
    store = open_ledger(Paths(tmp_path, tmp_path / "agent", tmp_path / "agent.db"), {})
    clock = itertools.count(1_800_000_000).__next__
    yield workflow.Workspace(store, "project", tmp_path, Config(), Voice(), clock)
    store.close()


def terms_of(workspace, agent, card="change: add-login"):
    round = str(workspace.clock())
    return workflow.read_terms(workspace, agent, card, "", active=SESSION, round=round, tools=None)


def refusal(workspace, agent, *, metered=True):
    terms = terms_of(workspace, agent)
    return workflow.dispatch_refusal(workspace, agent, terms, SESSION, metered=metered)


def review(workspace, report, tier="top"):
    agent, thread = "code-reviewer", str(workspace.clock())
    run = workflow.AgentRun(workspace, thread, agent, terms_of(workspace, agent), floor="top")
    run.begin("a/model", tier, None)
    return run.end(report, "turn", workflow.Writer("a/model", tier, "top"), awaits_others=False)


def phase(workspace):
    return workflow.loops_of(workspace, workspace.item("add-login"))["code"].phase


def test_three_rejections_refuse_the_next_coder_until_the_item_is_resolved(workspace):
    for _ in range(3):
        assert refusal(workspace, "coder") is None
        review(workspace, {"status": "done", "verdict": "revise"})

    assert "the loop is stopped" in refusal(workspace, "coder")
    workflow.resolve_attention(workspace, workflow.attention_items(workspace)[0].id)
    assert refusal(workspace, "coder") is None


def test_an_approval_counts_only_from_the_floor(workspace):
    ending = review(workspace, APPROVE, tier="high")
    assert (phase(workspace), ending.warnings[0].key) == ("revising", "workflow.below_floor")

    assert review(workspace, APPROVE).warnings == []
    assert phase(workspace) == "approved"


def test_a_cost_is_booked_once_and_counts_against_billed_work_alone(workspace):
    item = workspace.claim("add-login")
    gate = workflow.Gate(workspace, item, "coder", "thread", subagent=True)
    where = {"provider": "a", "model": "b", "billing": "payg"}
    cost = Cost(id="one", at=workspace.clock(), item=item, value=nano(30), input=1, **where)

    assert (workflow.charge(gate, cost), workflow.charge(gate, cost)) == (cost, None)
    assert "$30.00 is billed" in refusal(workspace, "coder")
    assert refusal(workspace, "coder", metered=False) is None
    budget = workflow.ThreadBudget(gate, SESSION)
    assert isinstance(budget.admit(metered=True, beginning=False), workflow.Pause)
