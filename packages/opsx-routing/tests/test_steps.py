import pytest

from opsx_routing.steps import Situation, next_action


@pytest.mark.parametrize(
    ("facts", "action"),
    [
        ({"planned": False}, "plan"),
        ({"proposal_due": True, "open_tasks": 2}, "plan"),
        ({"proposal_due": True, "proposal_answered": True}, "review_proposal"),
        ({"open_tasks": 2, "fix_due": True}, "code"),
        ({"fix_due": True, "checks": "failed"}, "fix"),
        ({"checks": "outdated", "uncommitted": True}, "check"),
        ({"checks": "failed", "uncommitted": True, "code": "approved"}, "reject"),
        ({"checks": "passed", "uncommitted": True}, "commit"),
        ({"checks": "passed", "code": "stale"}, "review_code"),
        ({"checks": "passed", "code": "approved"}, "verified"),
        ({"code": "approved", "open_tasks": 1}, "code"),
        ({"code": "stopped", "blocked": True}, "stopped"),
        ({"proposal": "stopped"}, "stopped"),
        ({"blocked": True, "open_tasks": 1}, "blocked"),
        ({"open_tasks": 1, "idle_runs": 1}, "code"),
        ({"open_tasks": 1, "idle_runs": 2}, "idle"),
        ({"open_tasks": 1, "idle_runs": 2, "code": "approved"}, "idle"),
        ({"open_tasks": 1, "runs_without_tick": 4}, "idle"),
        ({"fix_due": True, "runs_without_tick": 4}, "fix"),
    ],
)
def test_the_next_action(facts, action):
    assert next_action(Situation(**facts)) == action
