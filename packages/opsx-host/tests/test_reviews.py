"""Reports, rounds and the attention items that they open."""

import pytest

from opsx_host.session import events

APPROVE = {"status": "done", "verdict": "approve", "summary": "Fine."}
LEAK = {"severity": "P0", "message": "It leaks.", "file": "login.py"}
REVISE = {"status": "done", "verdict": "revise", "summary": "No.", "findings": [LEAK]}


@pytest.fixture(autouse=True)
def folder(begin):
    return begin()


def loop(host, name="code"):
    found = host.data("status")["changes"][0]["loops"][name]
    return found["phase"], found["round"]


def in_parallel(host, *reports):
    sessions = host.dispatch("code-reviewer", *(f"Part {n}." for n in range(len(reports))))
    for session, report in zip(sessions, reports, strict=True):
        host.hand_in(session, report)
    return host.collect(*sessions)


def resumed(host):
    return host.data("pack", "add-login", "--resume")["resume"]


def test_two_rejected_proposals_stop_that_loop_and_every_writer(host):
    assert "Next is round 2 of 2" in host.review("revise", agent="proposal-reviewer")
    assert "the loop is stopped" in host.review("revise", agent="proposal-reviewer")

    [item] = host.items
    assert item["id"] in host.delegate("planner", "Again.")
    assert item["id"] in host.delegate("coder", "Go.")
    assert host.delegate("code-reviewer", "Go.") is None
    assert host.items == [item]


@pytest.mark.parametrize("reports", [(APPROVE, REVISE), (REVISE, APPROVE), (REVISE,) * 3])
def test_parallel_reviewers_are_one_round_that_any_rejection_decides(host, reports):
    told = in_parallel(host, *reports)

    assert loop(host) == ("revising", 2)
    assert told.count("code-reviewer") == told.count("did not approve") == 1
    assert resumed(host).count("It leaks.") == 1


def test_a_stop_can_be_resolved_when_the_last_reviewer_of_its_round_approved(host):
    host.review("revise")
    host.review("revise")
    in_parallel(host, REVISE, APPROVE)

    host.opsx(f"attention resolve {host.items[0]['id']}")

    assert host.delegate("coder", "Go.") is None
    assert (loop(host), host.items) == (("idle", 1), [])


def test_a_loop_stops_again_under_a_new_item(host):
    ids = []
    for _ in range(2):
        for _ in range(3):
            host.review("revise")
        ids += [item["id"] for item in host.items]
        host.opsx(f"attention resolve {ids[-1]}")

    assert len(set(ids)) == len(ids) == 2


def test_a_late_approval_lifts_a_stop(host):
    [slow] = host.dispatch("code-reviewer", "Slow.")
    host.request(slow)
    for _ in range(3):
        host.review("revise")

    host.hand_in(slow, APPROVE)

    assert (loop(host), host.items) == (("approved", 1), [])


def test_a_report_may_come_in_sections(host):
    [reviewer] = host.dispatch("code-reviewer")
    host.hand_in(reviewer, LEAK, sections=("findings",))
    host.hand_in(reviewer, [{"severity": "P2", "message": "Long name."}], sections=("findings",))
    host.hand_in(reviewer, "approve", sections=("verdict",))
    assert loop(host) == ("idle", 1)

    host.hand_in(reviewer, {"status": "done"})

    assert loop(host) == ("revising", 2)
    assert "P0 login.py: It leaks." in resumed(host)
    assert "P2: Long name." in resumed(host)


@pytest.mark.parametrize(
    "report",
    [
        None,
        "approve",
        [APPROVE],
        {"verdict": "approve"},
        {**APPROVE, "verdict": ["approve"]},
        {**APPROVE, "status": "blocked"},
        {**APPROVE, "findings": "It leaks."},
        {**APPROVE, "findings": [None, 3, [], {"severity": "high", "message": {"a": 1}}]},
        {**REVISE, "summary": "\ud83d\0", "findings": [{**LEAK, "message": "\ud83d\0" * 9000}]},
    ],
)
def test_a_malformed_report_is_one_rejection(host, report):
    assert "did not approve" in in_parallel(host, report)
    assert loop(host) == ("revising", 2)
    assert "Trail:" in resumed(host)


def test_case_and_advice_do_not_spoil_an_approval(host):
    advice = [{"severity": "p2", "message": "Long name."}]

    in_parallel(host, {"status": "Done", "verdict": " APPROVE\n", "findings": advice})

    assert loop(host) == ("approved", 1)


def test_a_reviewer_whose_provider_failed_uses_up_no_round(host):
    [reviewer] = host.dispatch("code-reviewer")
    host.request(reviewer)
    host.send(events.Response(host.model[reviewer], "overloaded", 529), reviewer)

    host.collect(reviewer)

    assert loop(host) == ("idle", 1)


def test_a_report_that_arrives_twice_counts_once_and_a_second_look_twice(host):
    [reviewer] = host.dispatch("code-reviewer")
    host.hand_in(reviewer, REVISE)
    host.send(events.Yielded("again", REVISE), reviewer)
    assert loop(host) == ("revising", 2)

    host.hand_in(reviewer, REVISE)

    assert loop(host) == ("revising", 3)


def test_a_restart_after_an_approval_does_not_turn_it_into_a_rejection(host):
    [reviewer] = host.dispatch("code-reviewer")
    host.hand_in(reviewer, APPROVE)
    host.restart()

    host.collect(reviewer)

    assert loop(host) == ("approved", 1)


@pytest.mark.parametrize("before", [0, 1, 2])
def test_a_restart_among_parallel_reviewers_leaves_them_one_round(host, before):
    host.review("revise")
    sessions = host.dispatch("code-reviewer", "A", "B", "C")
    for place, session in enumerate(sessions):
        if place == before:
            host.restart()
        host.hand_in(session, REVISE)

    assert loop(host) == ("revising", 3)


def test_findings_reach_the_next_coder_until_an_approval_closes_them(host):
    host.review("revise", LEAK)
    host.dispatch("coder")
    assert "P0 login.py: It leaks." in host.briefs[0]

    host.review("approve")

    host.dispatch("coder")
    assert "It leaks." not in host.briefs[0]


def test_findings_outlive_a_deleted_scratchpad(host, folder):
    host.review("revise", LEAK)
    (folder / "scratchpad.md").unlink()

    assert "Open review findings:\n- P0 login.py: It leaks." in resumed(host)


def test_an_agent_that_gives_up_is_an_item_until_its_next_dispatch(host):
    [coder] = host.dispatch("coder")
    host.hand_in(coder, error="Which database?")
    host.dispatch("planner")

    [item] = host.items
    assert (item["kind"], item["change"]) == ("blocked", "add-login")
    assert item["message"].endswith("Which database?")
    host.dispatch("coder")
    assert host.items == []


@pytest.mark.parametrize(
    ("estimate", "proposed"),
    [(7.2, 7.2), (True, None), (-1, None), (float("nan"), None), (10**400, None), ("lots", None)],
    ids=lambda value: str(value)[:9],
)
def test_the_planners_estimate_is_proposed_and_never_applied(host, estimate, proposed):
    [planner] = host.dispatch("planner")

    host.hand_in(planner, {"status": "done", "budget_usd": estimate})

    [budget] = host.data("budget")["budgets"]
    assert (budget["proposed_usd"], budget["cap_usd"]) == (proposed, 25)
    assert any(text.endswith("--usd 8") for text in host.notices("info")) == bool(proposed)
